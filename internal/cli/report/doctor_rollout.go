package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

const deploymentRevisionAnnotation = "deployment.kubernetes.io/revision"

// checkRollout confirms that every pod on a live node has the current template. The status of a DaemonSet
// or a Deployment cannot show that, because it also counts the pods on nodes that are down.
func (g *Graph) checkRollout() []Finding {
	if slices.ContainsFunc(g.snapshot.DaemonSets, func(d *appsv1.DaemonSet) bool { return d.Status.ObservedGeneration < d.Generation }) {
		return []Finding{problem("Kubernetes has not yet processed the latest change to a prober DaemonSet.", "Run this again. If it lasts, check kube-controller-manager.")}
	}
	currentHashes := findCurrentHashes(g.snapshot)
	waitingNodes, downNodes := map[string]bool{}, map[string]bool{}
	for _, pod := range slices.Concat(podsOf(g.snapshot, cluster.Manager), podsOf(g.snapshot, cluster.Prober)) {
		switch node := pod.Spec.NodeName; {
		case node == "" || isPodUpdated(pod, currentHashes):
		case g.isNodeDown(node):
			downNodes[node] = true
		default:
			waitingNodes[node] = true
		}
	}
	var findings []Finding
	if len(waitingNodes) > 0 {
		findings = append(findings, problem("The rollout has not finished on these live nodes: "+list(slices.SortedFunc(maps.Keys(waitingNodes), compareNames))+".",
			"Run this again in a few seconds. If it lasts, check that those nodes have the new image, and that prober.maxUnavailable is 100%: each node that is down counts against it."))
	}
	if len(downNodes) > 0 {
		findings = append(findings, note(fmt.Sprintf("Down, and updated on their return: %s.", list(slices.SortedFunc(maps.Keys(downNodes), compareNames))), ""))
	}
	return orWell(findings, "Every live node runs the current revision.")
}

// findCurrentHashes maps the UID of a pod's controller to the template hash that its pods should have.
// The controller of a manager pod is a ReplicaSet, so each ReplicaSet maps to the hash of its Deployment's newest one.
func findCurrentHashes(s *cluster.Snapshot) map[types.UID]string {
	hashes := map[types.UID]string{}
	for _, revision := range slices.SortedFunc(slices.Values(s.ControllerRevisions), func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) }) {
		hashes[getControllerUID(revision)] = revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	}
	for _, set := range slices.SortedFunc(slices.Values(s.ReplicaSets), func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(getRevision(a), getRevision(b)) }) {
		hashes[getControllerUID(set)] = set.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	for _, set := range s.ReplicaSets {
		hashes[set.UID] = hashes[getControllerUID(set)]
	}
	return hashes
}

func getRevision(set *appsv1.ReplicaSet) int {
	revision, _ := strconv.Atoi(set.Annotations[deploymentRevisionAnnotation]) // a ReplicaSet without one sorts first
	return revision
}

func getControllerUID(object metav1.Object) types.UID {
	if controller := metav1.GetControllerOfNoCopy(object); controller != nil {
		return controller.UID
	}
	return ""
}

func isPodUpdated(pod *corev1.Pod, currentHashes map[types.UID]string) bool {
	hash := cmp.Or(pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodPending && hash == currentHashes[getControllerUID(pod)]
}

// isNodeDown reports whether a node's kubelet cannot replace a pod. The peer's reason shows that before the Node's condition does.
func (g *Graph) isNodeDown(name string) bool {
	if node := g.nodes[name]; node != nil && !nodestate.IsKubeletReady(node) {
		return true
	}
	peer := g.peers[name]
	return demoted(peer) && slices.Contains([]v1alpha1.Reason{v1alpha1.ReasonUnreachable, v1alpha1.ReasonNodeHung}, peer.Status.GetReason())
}

// excludeDownNodes returns the snapshot without the pods on nodes that are down, whose status is stale.
func (g *Graph) excludeDownNodes() *cluster.Snapshot {
	s := *g.snapshot
	s.Pods = slices.DeleteFunc(slices.Clone(s.Pods), func(pod *corev1.Pod) bool { return g.isNodeDown(pod.Spec.NodeName) })
	return &s
}
