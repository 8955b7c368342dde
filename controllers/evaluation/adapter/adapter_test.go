package adapter

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// fixture is an adapter with Peers n0, n1, ... whose first statuses are stored.
type fixture struct {
	*Adapter
	Gomega
	now      time.Time
	revision int
	keys     map[string]wire.Key
}

func newFixture(t *testing.T, peerCount int) *fixture {
	f := &fixture{Gomega: NewWithT(t), now: time.Unix(1e9, 0), keys: map[string]wire.Key{}}
	f.Adapter = New(f.now, Options{Config: evaluator.DefaultConfig(), NodeChecks: NodeChecks{Conditions: []string{"GPUFault"}}},
		evaluator.Dependencies{Verify: wire.Ed25519, Rand: rand.New(rand.NewPCG(1, 2)), Budget: flowcontrol.NewBudget()})
	for i := range peerCount {
		name, key := fmt.Sprint("n", i), wire.NewKey()
		announcement := wire.Announcement{
			Peer: wire.ID{Name: membership.Name(name), Epoch: 1}, Endpoint: netip.MustParseAddrPort("10.0.0.1:7947"), Key: key.Public(), WatchesRound: true,
		}
		f.keys[name] = key
		f.OnNodeUpdate(f.now, &corev1.Node{Name: name}, false)
		f.OnPeerUpdate(f.now, withNewVersion(f, &v1alpha1.Peer{
			Name: name, UID: types.UID(name), Generation: 1, Spec: convert.Announce(v1alpha1.PeerSpec{}, announcement, wire.Seal(key, announcement)),
		}), false)
	}
	f.run(time.Second)
	return f
}

func withNewVersion[T Object](f *fixture, object T) T {
	f.revision++
	object.SetResourceVersion(strconv.Itoa(f.revision))
	return object
}

func (f *fixture) getWrites() []Write {
	f.now = f.now.Add(100 * time.Millisecond)
	f.OnAPIAnswered(f.now)
	return f.Ready(f.now, f.now).Writes
}

// run stores every write, and returns them.
func (f *fixture) run(duration time.Duration) (writes []Write) {
	for end := f.now.Add(duration); f.now.Before(end); {
		for _, write := range f.getWrites() {
			outcome := Outcome{Stored: true}
			if write.Verb != Delete {
				outcome.Current = withNewVersion(f, write.Object.DeepCopyObject().(Object))
			}
			f.Advance(f.now, write, outcome)
			writes = append(writes, write)
		}
	}
	return writes
}

func (f *fixture) getCondition(conditionType string) *metav1.Condition {
	return meta.FindStatusCondition(f.peers["n0"].Status.Conditions, conditionType)
}

func (f *fixture) newOverriddenPeer(expiresAt *metav1.Time) *v1alpha1.Peer {
	peer := f.peers["n0"].DeepCopy()
	peer.Spec.Override = &v1alpha1.Override{Mode: v1alpha1.OutOfService, Reason: "test", ExpiresAt: expiresAt}
	peer.Generation++
	return withNewVersion(f, peer)
}

func (f *fixture) storeFailureReport(observer, target string) string {
	getID := func(name string) wire.ID {
		return wire.ID{Name: membership.Name(name), UID: membership.UID(name), Epoch: 1}
	}
	report := wire.Report{
		Observer: getID(observer), Target: getID(target), Sequence: 1, Time: membership.Stamp(f.now.UnixMicro()),
		Status: membership.StatusTimeout, Route: membership.RouteDirect, Streak: 3,
	}
	o := &v1alpha1.PeerObservation{Generation: 1, Spec: convert.ObservationSpec(&report, wire.Seal(f.keys[observer], report), convert.ProxyWrite{})}
	o.Name = o.Spec.ObjectName()
	o.UID = types.UID(o.Name)
	f.OnObservationUpdate(f.now, withNewVersion(f, o), false)
	return o.Name
}

func TestAnOverrideIsWrittenAndExpiresWithNoEvent(t *testing.T) {
	f := newFixture(t, 2)
	f.OnPeerUpdate(f.now, f.newOverriddenPeer(new(metav1.NewTime(f.now.Add(5*time.Second)))), false)
	f.Expect(f.run(4 * time.Second)).To(HaveLen(1))
	f.Expect(f.getCondition(v1alpha1.ConditionReady).Reason).To(Equal(v1alpha1.ReasonHeldOutOfService))
	f.Expect(f.run(2 * time.Second)).To(HaveLen(1))
	f.Expect(f.getCondition(v1alpha1.ConditionReady).Reason).To(BeEquivalentTo(v1alpha1.ReasonUnproven))
}

func TestANodeConditionThatChangesDuringAWriteIsWrittenToo(t *testing.T) {
	f := newFixture(t, 2)
	f.OnNodeUpdate(f.now, &corev1.Node{Name: "n0", Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: "GPUFault", Status: corev1.ConditionTrue}}}}, false)
	writes := f.getWrites()
	f.Expect(writes).To(HaveLen(1))
	f.OnNodeUpdate(f.now, &corev1.Node{Name: "n0"}, false)
	f.Advance(f.now, writes[0], Outcome{Stored: true, Current: withNewVersion(f, writes[0].Object)})
	f.Expect(f.getCondition(v1alpha1.ConditionBackendReady).Reason).To(BeEquivalentTo(v1alpha1.ReasonNodeProblem))
	f.run(time.Second)
	f.Expect(f.getCondition(v1alpha1.ConditionBackendReady).Reason).To(BeEquivalentTo(v1alpha1.ReasonBackendUnknown))
}

func TestAWatchEventThatTheResponseOvertookIsIgnored(t *testing.T) {
	f := newFixture(t, 2)
	overridden := f.newOverriddenPeer(nil)
	f.OnPeerUpdate(f.now, overridden, false)
	f.Expect(f.run(time.Second)).To(HaveLen(1))
	f.OnPeerUpdate(f.now, overridden, false)
	f.Expect(f.run(time.Second)).To(BeEmpty())
}

func TestAConflictIsDecidedAgainFromTheObjectThatWasReadEvenIfThatIsOlder(t *testing.T) {
	f := newFixture(t, 2)
	restored := f.newOverriddenPeer(nil)
	restored.ResourceVersion = "1"
	f.OnPeerUpdate(f.now, f.newOverriddenPeer(nil), false)
	f.Advance(f.now, f.getWrites()[0], Outcome{Conflict: true, Current: restored})
	f.Expect(f.getWrites()).To(ConsistOf(HaveField("Object.ResourceVersion", "1")))
}

func TestAHandEditedStatusIsWrittenAgain(t *testing.T) {
	f := newFixture(t, 2)
	edited := f.peers["n0"].DeepCopy()
	edited.Status.State = v1alpha1.StateInactive
	f.OnPeerUpdate(f.now, withNewVersion(f, edited), false)
	f.Expect(f.run(time.Second)).To(ConsistOf(HaveField("Object.Status.State", v1alpha1.StateActive)))
}

func TestOverloadDefersObservationStatusesButNotTheDeletionOfUnsolicitedOnes(t *testing.T) {
	f := newFixture(t, 40)
	for i := range 20 {
		target := fmt.Sprint("n", i)
		f.storeFailureReport(f.peers[target].Status.Witnesses[0].Name, target)
	}
	unsolicited := f.storeFailureReport("n0", "unknown")
	var observationWrites []Write
	f.Expect(f.run(unsolicitedLifetime + 2*observationDelay)).To(ContainElement(HaveField("Object", BeAssignableToTypeOf(&v1alpha1.PeerObservation{})), &observationWrites))
	f.Expect(observationWrites).To(ContainElement(And(HaveField("Verb", Delete), HaveField("Object.Name", unsolicited))))
	f.Expect(len(observationWrites)).To(BeNumerically("<=", 2))
}
