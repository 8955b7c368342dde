package report

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

func TestDoctorReportsTheSelfChecksOfPeersThatAnswer(t *testing.T) {
	newPeer := func(name string, state v1alpha1.PeerState, reason v1alpha1.Reason, status metav1.ConditionStatus) *v1alpha1.Peer {
		return &v1alpha1.Peer{Name: name, Status: v1alpha1.PeerStatus{State: state, Reason: string(reason), Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionServicesReachable, Status: status}, {Type: v1alpha1.ConditionDNSHealthy, Status: status},
		}}}
	}
	working := newPeer("a", v1alpha1.StateActive, v1alpha1.ReasonProven, metav1.ConditionTrue)
	failing := newPeer("b", v1alpha1.StateSuspect, v1alpha1.ReasonClusterIPsUnreachable, metav1.ConditionFalse)
	dead := newPeer("c", v1alpha1.StateSuspect, v1alpha1.ReasonUnreachable, metav1.ConditionFalse)
	newGraph := func(peers ...*v1alpha1.Peer) *Graph { return New(&cluster.Snapshot{Now: now, Peers: peers}) }

	g := NewWithT(t)
	g.Expect(newGraph(&v1alpha1.Peer{Name: "unchecked"}).checkDNS()).To(BeEmpty())
	g.Expect(newGraph(working, dead).checkClusterIPs()).To(ConsistOf(ok("A connection to a ClusterIP works on 1 node.")))
	g.Expect(newGraph(working, failing, dead).checkClusterIPs()).To(ConsistOf(
		problem("A connection to a ClusterIP fails on b, and works on 1 other node.", serviceRulesAdvice)))
	g.Expect(newGraph(working, failing).checkDNS()).To(ConsistOf(HaveField("Outcome", Note)))
}
