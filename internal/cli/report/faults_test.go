package report

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

func newNode(name string, ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{Name: name, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
}

func newSuspectPeer(name string, reason v1alpha1.Reason) *v1alpha1.Peer {
	return &v1alpha1.Peer{Name: name, Status: v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: string(reason)}}
}

func TestWhyExplainsEveryProberFault(t *testing.T) {
	g := NewWithT(t)
	for _, reason := range []v1alpha1.Reason{v1alpha1.ReasonProberDown, v1alpha1.ReasonProberUnresponsive, v1alpha1.ReasonProberNotRegistered, v1alpha1.ReasonProbesBlocked, v1alpha1.ReasonProberFirewalled, v1alpha1.ReasonProberRecovering} {
		why := New(&cluster.Snapshot{Peers: []*v1alpha1.Peer{newSuspectPeer("b", reason)}, Nodes: []*corev1.Node{newNode("b", corev1.ConditionUnknown)}}).Why("b")
		g.Expect(why.Cause).To(And(HaveField("Kind", string(reason)), HaveField("Text", MatchRegexp(`^\S.* leaves its workloads alone`))))
		g.Expect(why.Action).To(Equal("none (prober fault)"))
		g.Expect(why.Timing).To(ContainElement(ContainSubstring("never becomes INACTIVE")))
		g.Expect(why.Pods).To(ContainElement(HavePrefix("Nothing is evicted for " + string(reason))))
		g.Expect(why.Node).To(ContainElements(HavePrefix("A prober fault sets no taint"), HavePrefix("Kubernetes itself shows the Node as NotReady")))
	}
	for _, reason := range []v1alpha1.Reason{v1alpha1.ReasonNodeHung, v1alpha1.ReasonNotWatched} {
		g.Expect(whyOf(v1alpha1.PeerStatus{Reason: string(reason)}).Cause).To(HaveField("Kind", string(reason)))
	}
}

func TestWhyShowsTheTCPResult(t *testing.T) {
	for result, expected := range map[v1alpha1.TCPResult]string{
		"": "no answer", "Refused": "no answer; TCP is refused", "Accepted": "no answer; TCP is accepted, with no response",
	} {
		observation := accepted("", 1, 1, "TIMEOUT")
		observation.Spec.TCP = result
		NewWithT(t).Expect(whyOf(v1alpha1.PeerStatus{}, observation).Inbound).To(ConsistOf(And(HaveField("Evidence", expected), HaveField("TCP", result))))
	}
}

func TestRolloutCheckWaitsOnlyForLiveNodes(t *testing.T) {
	g := NewWithT(t)
	const proberHash, managerHash = appsv1.DefaultDaemonSetUniqueLabelKey, appsv1.DefaultDeploymentUniqueLabelKey
	newMeta := func(owner types.UID, hashLabel, hash string) metav1.ObjectMeta {
		return metav1.ObjectMeta{UID: types.UID(hash), Labels: map[string]string{hashLabel: hash}, OwnerReferences: []metav1.OwnerReference{{UID: owner, Controller: new(true)}}}
	}
	newPod := func(component, node string, meta metav1.ObjectMeta) *corev1.Pod {
		meta.Labels[cluster.LabelComponent] = component
		return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	}
	newReplicaSet := func(hash, revision string) *appsv1.ReplicaSet {
		set := &appsv1.ReplicaSet{ObjectMeta: newMeta("deployment", managerHash, hash)}
		set.Annotations = map[string]string{deploymentRevisionAnnotation: revision}
		return set
	}
	s := &cluster.Snapshot{
		Peers: []*v1alpha1.Peer{newSuspectPeer("just-died", v1alpha1.ReasonUnreachable), newSuspectPeer("isolated", v1alpha1.ReasonIsolated)},
		Nodes: []*corev1.Node{newNode("just-died", corev1.ConditionTrue), newNode("not-ready", corev1.ConditionUnknown)},
		ControllerRevisions: []*appsv1.ControllerRevision{
			{ObjectMeta: newMeta("daemonset", proberHash, "new"), Revision: 3}, {ObjectMeta: newMeta("daemonset", proberHash, "old"), Revision: 2},
		},
		ReplicaSets: []*appsv1.ReplicaSet{newReplicaSet("new", "10"), newReplicaSet("old", "9")},
		Pods: []*corev1.Pod{
			newPod(cluster.Prober, "updated", newMeta("daemonset", proberHash, "new")),
			newPod(cluster.Manager, "updated", newMeta("new", managerHash, "new")),
			newPod(cluster.Prober, "just-died", newMeta("daemonset", proberHash, "old")),
			newPod(cluster.Manager, "not-ready", newMeta("old", managerHash, "old")),
		},
	}
	g.Expect(New(s).checkRollout()).To(HaveExactElements(
		HaveField("Outcome", OK), And(HaveField("Outcome", Note), HaveField("Message", ContainSubstring("just-died and not-ready")))))

	s.Pods = append(s.Pods, newPod(cluster.Prober, "isolated", newMeta("daemonset", proberHash, "old")), newPod(cluster.Manager, "live", newMeta("old", managerHash, "old")))
	g.Expect(New(s).checkRollout()).To(ContainElement(And(HaveField("Outcome", Problem), HaveField("Message", HaveSuffix("live nodes: isolated and live.")))))
}
