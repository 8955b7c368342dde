package eviction

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/brake"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/test/apiserver"
)

func TestEviction(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(3 * recheckInterval)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Eviction")
}

// fakeEvaluator says the same of every peer.
type fakeEvaluator struct {
	atomic.Pointer[evaluator.Evidence]
}

func (j *fakeEvaluator) GetEvidence(string) evaluator.Evidence { return *j.Load() }

type noWithdrawals struct{}

func (noWithdrawals) RetryEviction(_ context.Context, _ *corev1.Pod, refusal error, _ func() error) error {
	return refusal
}

type releasedBrake struct{}

func (releasedBrake) GetState() brake.State { return brake.State{Synced: true} }

var (
	ctx       = context.Background()
	server    *apiserver.Server
	api       client.Client
	namespace string
	options   Options
	evidence  fakeEvaluator
	// brakeOptions configure the real brake, which reads brakeClock.
	brakeOptions brake.Options
	brakeClock   *clocktesting.FakePassiveClock
)

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	var err error
	server, err = apiserver.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)
	api = server.Client
})

// Each spec starts with four ACTIVE peers, and an evaluator that would allow any eviction.
var _ = BeforeEach(func() {
	options = Options{}
	options.BindFlags(pflag.NewFlagSet("", pflag.PanicOnError))
	brakeOptions.BindFlags(pflag.NewFlagSet("", pflag.PanicOnError))
	brakeClock = clocktesting.NewFakePassiveClock(time.Now())
	options.RetryInterval = 100 * time.Millisecond
	evidence.Store(&evaluator.Evidence{SilentFor: time.Hour, Conclusive: true})

	ns := &corev1.Namespace{GenerateName: "spec-"}
	Expect(api.Create(ctx, ns)).To(Succeed())
	namespace = ns.Name
	for _, name := range []string{"a", "b", "c", "d"} {
		addPeer(name, v1alpha1.StateActive, v1alpha1.PeerSpec{
			NodeName: name, Endpoint: "127.0.0.1:7947", EndpointEpoch: 1, PublicKey: make([]byte, 32), Announcement: []byte{1},
		})
	}
	DeferCleanup(func() {
		Expect(api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace), client.GracePeriodSeconds(0))).To(Succeed())
		Expect(api.DeleteAllOf(ctx, &v1alpha1.Peer{})).To(Succeed())
	})
})

func newManager() ctrl.Manager {
	GinkgoHelper()
	mgr, err := ctrl.NewManager(server.Config, ctrl.Options{
		Scheme:     api.Scheme(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		Cache:      cache.Options{ByObject: map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: PodSelector()}}},
	})
	Expect(err).NotTo(HaveOccurred())
	return mgr
}

// run starts the controller for the rest of the spec.
func run() ctrl.Manager {
	GinkgoHelper()
	mgr := newManager()
	actionBrake, err := brake.Setup(mgr, brakeOptions, brakeClock.Now)
	Expect(err).NotTo(HaveOccurred())
	Expect(Setup(mgr, options, &evidence, actionBrake, noWithdrawals{})).To(Succeed())
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(running) }()
	DeferCleanup(func() {
		stop()
		Eventually(stopped).Should(Receive(Succeed()))
	})
	Expect(mgr.GetCache().WaitForCacheSync(running)).To(BeTrue())
	return mgr
}
