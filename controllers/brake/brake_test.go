package brake

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

func getDefaultOptions() (o Options) {
	o.BindFlags(pflag.NewFlagSet("", pflag.PanicOnError))
	return o
}

func startBrake(peers ...peerState) (*Brake, *clocktesting.FakePassiveClock) {
	clock := clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))
	b := newBrake(getDefaultOptions(), clock.Now)
	for i := range peers {
		b.setPeer(fmt.Sprint(i), &peers[i])
	}
	b.finishSync()
	return b, clock
}

func failedAt(second int64) peerState { return peerState{true, time.Unix(second, 0)} }
func activeAt(second int64) peerState { return peerState{false, time.Unix(second, 0)} }

func TestSettlingPeriodStartsWhenTheBrakeLifts(t *testing.T) {
	g := NewWithT(t)
	b, clock := startBrake(activeAt(1), activeAt(1), failedAt(10), failedAt(10))
	g.Expect(b.GetState()).To(Equal(State{Synced: true, FailingCount: 2, PeerCount: 4}))

	b.setPeer("1", new(failedAt(11)))
	g.Expect(b.GetState().Engaged).To(BeTrue())

	b.setPeer("1", new(activeAt(45)))
	clock.SetTime(clock.Now().Add(4 * time.Second))
	b.setPeer("2", nil)
	g.Expect(b.GetState()).To(Equal(State{Synced: true, SettlingLeft: 26 * time.Second, FailingCount: 1, PeerCount: 3}))
}

func TestNewLeaderSettlesOnlyIfMostPeersFailedTogether(t *testing.T) {
	g := NewWithT(t)
	recovering, _ := startBrake(activeAt(1), activeAt(45), failedAt(10), failedAt(10))
	g.Expect(recovering.GetState().SettlingLeft).To(Equal(30 * time.Second))

	// The failing peers come first, so that the partial count exceeds the limit.
	steady, _ := startBrake(failedAt(10), failedAt(10), activeAt(1), activeAt(5))
	g.Expect(steady.GetState().SettlingLeft).To(BeZero())
}

func TestTransientNodesAreNotCountedAndExpiredOverridesAre(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1e9, 0)
	peer := &v1alpha1.Peer{Status: v1alpha1.PeerStatus{State: v1alpha1.StateInactive}}
	g.Expect(getPeerState(peer, &corev1.Node{Labels: map[string]string{v1alpha1.LabelTransient: "true"}}, now)).To(BeNil())

	peer.Spec.Override = &v1alpha1.Override{Mode: v1alpha1.OutOfService, ExpiresAt: &metav1.Time{Time: now}}
	g.Expect(getPeerState(peer, &corev1.Node{}, now)).To(Equal(&peerState{failing: true}))
}

func TestProberFaultIsNotCountedAsFailing(t *testing.T) {
	peer := &v1alpha1.Peer{Status: v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: "ProbesBlocked"}}
	NewWithT(t).Expect(getPeerState(peer, &corev1.Node{}, time.Now())).To(Equal(&peerState{failing: false}))
}

func TestValidateNamesTheFlag(t *testing.T) {
	g := NewWithT(t)
	g.Expect(getDefaultOptions().Validate()).To(Succeed())
	g.Expect(Options{MaxNotActivePercent: 101}.Validate()).To(MatchError(HavePrefix("--eviction-max-not-active-percent must")))
	g.Expect(Options{MaxNotActivePercent: 50, SettlingPeriod: -1}.Validate()).To(MatchError(HavePrefix("--eviction-settling-period must")))
}
