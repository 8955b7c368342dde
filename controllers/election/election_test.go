package election

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/test/apiserver"
)

func TestElection(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultConsistentlyDuration(300 * time.Millisecond)
	RunSpecs(t, "Election")
}

var (
	ctx    = context.Background()
	server *apiserver.Server
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	server = must(apiserver.Start())
	DeferCleanup(server.Stop)
})

type fakeStandby struct{ failingNodes atomic.Pointer[[]string] }

func (s *fakeStandby) IsNodeFailing(node string) bool {
	nodes := s.failingNodes.Load()
	return nodes != nil && slices.Contains(*nodes, node)
}

func (*fakeStandby) HandleLeaderRenewal() {}

var _ = Describe("With a leader on node a and a standby on node b", func() {
	// The elector's own clock is real, so these are too long for it to renew or to expire anything during a spec.
	const retryPeriod, overdueAge, leaseDuration = time.Hour, 75 * time.Minute, 6 * time.Hour
	var (
		fakeClock       *clocktesting.FakeClock
		evidence        *fakeStandby
		namespace       string
		leader, standby *Lock
		standbyLeads    <-chan struct{}
	)
	getLease := func() *coordinationv1.Lease {
		lease := &coordinationv1.Lease{}
		Expect(server.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: LeaseName}, lease)).To(Succeed())
		return lease
	}
	newLock := func(node string) *Lock {
		lock := must(NewLock(server.Config, Options{namespace, node, leaseDuration, 4 * retryPeriod, retryPeriod}, fakeClock))
		lock.standby = evidence
		return lock
	}
	startElector := func(lock *Lock) <-chan struct{} {
		leads := make(chan struct{})
		elector := must(leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: 4 * retryPeriod, RetryPeriod: retryPeriod,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) { close(leads) }, OnStoppedLeading: func() {}},
		}))
		running, stop := context.WithCancel(ctx)
		DeferCleanup(stop)
		go elector.Run(running)
		return leads
	}
	// renew writes as the leader's elector would.
	renew := func() error {
		record := resourcelock.LeaseSpecToLeaderElectionRecord(&getLease().Spec)
		record.HolderIdentity, record.RenewTime.Time = leader.Identity(), record.RenewTime.Add(time.Second)
		return leader.Update(ctx, *record)
	}
	write := func(lock *Lock) error {
		config := rest.CopyConfig(server.Config)
		config.Wrap(lock.Fence)
		return must(client.New(config, client.Options{})).Create(ctx, &corev1.ConfigMap{Namespace: namespace, GenerateName: "write-"})
	}
	// hasStandbyTakenOver also runs the standby's polling timer.
	hasStandbyTakenOver := func() bool {
		fakeClock.Step(pollInterval)
		select {
		case <-standbyLeads:
			return true
		default:
			return false
		}
	}

	BeforeEach(func() {
		fakeClock, evidence = clocktesting.NewFakeClock(time.Now()), &fakeStandby{}
		ns := &corev1.Namespace{GenerateName: "election-"}
		Expect(server.Client.Create(ctx, ns)).To(Succeed())
		namespace = ns.Name
		leader, standby = newLock("a"), newLock("b")
		Expect(leader.Create(ctx, resourcelock.LeaderElectionRecord{HolderIdentity: leader.Identity(), LeaseDurationSeconds: int(leaseDuration.Seconds())})).To(Succeed())
		Expect(renew()).To(Succeed())
		standby.observeLease(getLease())
		standbyLeads = startElector(standby)
		Eventually(fakeClock.HasWaiters).Should(BeTrue())
	})

	DescribeTable("the standby waits", func(age time.Duration, failingNodes ...string) {
		evidence.failingNodes.Store(&failingNodes)
		fakeClock.Step(age)
		Consistently(hasStandbyTakenOver).Should(BeFalse())
		Expect(write(leader)).To(Succeed())
		Expect(write(standby)).To(MatchError(ContainSubstring("has not renewed")))
	},
		Entry("while the leader renews on a failing node", retryPeriod, "a"),
		Entry("while the renewal is late and no node fails", 2*overdueAge),
		Entry("while the renewal is late and another node fails", 2*overdueAge, "c"),
		Entry("while its own node fails too", 2*overdueAge, "a", "b"),
	)

	DescribeTable("the standby takes over, and the old leader can write nothing more", func(age time.Duration, failingNodes ...string) {
		evidence.failingNodes.Store(&failingNodes)
		fakeClock.Step(age)
		Eventually(hasStandbyTakenOver).Should(BeTrue())
		Expect(getLease().Spec.HolderIdentity).To(HaveValue(Equal(standby.Identity())))
		Expect(write(standby)).To(Succeed())
		Expect(write(leader)).To(MatchError(ContainSubstring("the write was not sent")))
		Expect(renew()).To(Or(MatchError(errDeposed), MatchError(apierrors.IsConflict, "IsConflict")))
		_, _, err := leader.Get(ctx)
		Expect(err).To(MatchError(errDeposed))
	},
		Entry("once the renewal is overdue and the leader's node fails", overdueAge, "a"),
		Entry("once the Lease has expired", leaseDuration),
	)

	It("a renewal that the standby's watch has missed keeps the Lease", func() {
		fakeClock.Step(retryPeriod)
		Expect(renew()).To(Succeed())
		evidence.failingNodes.Store(&[]string{"a"})
		fakeClock.Step(retryPeriod)
		Consistently(hasStandbyTakenOver).Should(BeFalse())
		Expect(write(leader)).To(Succeed())
	})

	It("a released Lease is taken at once", func() {
		Expect(leader.Update(ctx, resourcelock.LeaderElectionRecord{LeaseDurationSeconds: 1})).To(Succeed())
		standby.observeLease(getLease())
		Eventually(standbyLeads).Should(BeClosed())
		Expect(write(leader)).To(MatchError(errDeposed))
	})
})
