package servicefailover

import (
	"context"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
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

func TestServiceFailover(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(4 * recheckInterval)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Service failover")
}

// fakeGuards is the evaluator and the brake.
type fakeGuards struct{ evidenceStale, brakeEngaged atomic.Bool }

func (g *fakeGuards) GetEvidence(string) evaluator.Evidence {
	return evaluator.Evidence{Current: !g.evidenceStale.Load()}
}

// GetState is always in a settling period, which must not delay a withdrawal.
func (g *fakeGuards) GetState() brake.State {
	return brake.State{Synced: true, Engaged: g.brakeEngaged.Load(), SettlingLeft: time.Minute}
}

var (
	ctx = context.Background()
	api client.Client
	// managerConfig has the manager's own rights and admission policies.
	managerConfig *rest.Config

	namespace string
	options   Options
	guards    *fakeGuards
	// fakeClock stands still, so every change that a spec sees was triggered by an event and not by a resync.
	fakeClock *clocktesting.FakePassiveClock
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	server := must(apiserver.Start())
	DeferCleanup(server.Stop)
	api = server.Client
	Expect(server.InstallAccounts(ctx)).To(Succeed())
	must(exec.Command(server.ControlPlane.KubectlPath, "--kubeconfig", server.Kubeconfig, "--cache-dir", server.Dir,
		"apply", "--kustomize", filepath.Join(apiserver.Root(), "config", "admission")).CombinedOutput())
	managerConfig = must(clientcmd.BuildConfigFromFlags("", must(server.KubeconfigFor(ctx, "manager"))))
	managerConfig.QPS = -1
})

// Each spec starts with three proven nodes, a, b and c.
var _ = BeforeEach(func() {
	options, guards, fakeClock = Options{Enabled: true}, &fakeGuards{}, clocktesting.NewFakePassiveClock(time.Now())
	ns := &corev1.Namespace{GenerateName: "spec-"}
	Expect(api.Create(ctx, ns)).To(Succeed())
	namespace = ns.Name
	for _, name := range []string{"a", "b", "c"} {
		createNode(name)
	}
	DeferCleanup(func() {
		Expect(api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace), client.GracePeriodSeconds(0))).To(Succeed())
		Expect(api.DeleteAllOf(ctx, &discoveryv1.EndpointSlice{}, client.InNamespace(namespace))).To(Succeed())
		Expect(api.DeleteAllOf(ctx, &v1alpha1.Peer{})).To(Succeed())
		Expect(api.DeleteAllOf(ctx, &corev1.Node{})).To(Succeed())
	})
})

// startController runs a leader until stop is called or the spec ends.
func startController() (_ *Controller, stop func()) {
	GinkgoHelper()
	mgr := must(ctrl.NewManager(managerConfig, ctrl.Options{
		Scheme: api.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
		Cache: cache.Options{ByObject: GetCacheOptions()},
	}))
	controller := must(Setup(mgr, options, guards, guards, fakeClock))
	running, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer GinkgoRecover()
		defer close(stopped)
		Expect(mgr.Start(running)).To(Succeed())
	}()
	stop = func() {
		cancel()
		Eventually(stopped).Should(BeClosed())
	}
	DeferCleanup(stop)
	return controller, stop
}
