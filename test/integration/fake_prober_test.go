package integration

import (
	"net/netip"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// longReportTimeout keeps a manager from missing fake probers, which write only when told to.
const longReportTimeout = "--absent-after=1h"

// fakeProber is a peer whose key the test holds, so that it can say what no prober would.
type fakeProber struct {
	name     string
	id       wire.ID
	key      wire.Key
	sequence int64
	backend  membership.Backend
}

func newFakeProber(name string) *fakeProber {
	GinkgoHelper()
	Expect(cluster.AddNode(ctx, name)).To(Succeed())
	p := &fakeProber{name: name, id: wire.ID{Name: membership.Name(name)}, backend: membership.Backend{State: membership.BackendNone}}
	p.announce()
	return p
}

// startFakeProbers returns peers that prove each other. A manager must be running.
func startFakeProbers(names ...string) (all []*fakeProber) {
	GinkgoHelper()
	for _, name := range names {
		all = append(all, newFakeProber(name))
	}
	for _, observer := range all {
		for _, target := range all {
			if observer != target {
				store(observer.newSignedReport(target, membership.StatusReachable))
			}
		}
	}
	awaitProven(names...)
	return all
}

// announce claims the next epoch, and waits until the manager has accepted it.
func (p *fakeProber) announce() {
	GinkgoHelper()
	p.id.Epoch, p.key = p.id.Epoch+1, wire.NewKey()
	a := wire.Announcement{Peer: p.id, Endpoint: netip.MustParseAddrPort("127.0.0.1:7947"), Key: p.key.Public()}
	stored := &v1alpha1.Peer{}
	stored.Name = p.name
	apply(stored, func() { stored.Spec = convert.Announce(stored.Spec, a, wire.Seal(p.key, a)) })
	p.id.UID = membership.UID(stored.UID)
	awaitPeer(p.name, HaveField("Status.AcceptedEpoch", int64(p.id.Epoch)))
}

func (p *fakeProber) report(target *fakeProber, status membership.Status) wire.Report {
	GinkgoHelper()
	p.sequence++
	now, nonce := membership.Stamp(time.Now().UnixMicro()), convert.DecodeAssignment(&must(peer(target.name)).Status).Verification
	r := wire.Report{
		Observer: p.id, Target: target.id, Sequence: p.sequence, Time: now, Verification: nonce,
		Status: status, Route: membership.RouteDirect, Streak: 3, Clean: status.Against(),
	}
	if status.For() {
		r.Proof = wire.Seal(target.key, wire.Answer{
			Target: target.id, Challenge: wire.Challenge{Observer: p.id.Name, Verification: nonce}, Time: now, Backend: target.backend,
		})
	}
	return r
}

func (p *fakeProber) sign(r wire.Report) v1alpha1.PeerObservationSpec {
	return convert.ObservationSpec(&r, wire.Seal(p.key, r), convert.ProxyWrite{})
}

func (p *fakeProber) newSignedReport(target *fakeProber, status membership.Status) v1alpha1.PeerObservationSpec {
	GinkgoHelper()
	return p.sign(p.report(target, status))
}

// apply creates or changes an object, beside whoever else is changing it.
func apply(object client.Object, change func()) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: 10 * time.Millisecond}, func() error {
		_, err := controllerutil.CreateOrUpdate(ctx, api, object, func() error { change(); return nil })
		return err
	})).To(Succeed())
}

func store(specs ...v1alpha1.PeerObservationSpec) {
	GinkgoHelper()
	for _, spec := range specs {
		o := &v1alpha1.PeerObservation{}
		o.Name = spec.ObjectName()
		apply(o, func() { o.Spec = spec })
	}
}

func observation(name string) (*v1alpha1.PeerObservation, error) {
	o := &v1alpha1.PeerObservation{}
	return o, api.Get(ctx, client.ObjectKey{Name: name}, o)
}

func waitForObservationStatus(expected types.GomegaMatcher, specs ...v1alpha1.PeerObservationSpec) {
	GinkgoHelper()
	for _, spec := range specs {
		Eventually(observation).WithArguments(spec.ObjectName()).Should(HaveField("Status", expected))
	}
}

func beAccepted() types.GomegaMatcher {
	return And(HaveField("Accepted", HaveValue(BeTrue())), HaveField("Reason", "Accepted"))
}

func beRefused(fault membership.Fault, field string) types.GomegaMatcher {
	return And(
		HaveField("Accepted", HaveValue(BeFalse())), HaveField("Confidence", BeEquivalentTo("0.00")),
		HaveField("Reason", string(fault)), HaveField("Message", HavePrefix(field+":")),
	)
}

// setNodeStatus stands in for a kubelet.
func setNodeStatus(name string, change func(*corev1.NodeStatus)) {
	GinkgoHelper()
	before := must(node(name))
	after := before.DeepCopy()
	change(&after.Status)
	Expect(api.Status().Patch(ctx, after, client.StrategicMergeFrom(before))).To(Succeed())
}

func addNodeCondition(name string, kind corev1.NodeConditionType, status corev1.ConditionStatus) {
	GinkgoHelper()
	setNodeStatus(name, func(s *corev1.NodeStatus) {
		s.Conditions = append(s.Conditions, corev1.NodeCondition{Type: kind, Status: status})
	})
}
