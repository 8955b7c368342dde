package servicefailover

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

// drainTurn is how long one cordoned node has precedence over the others.
const drainTurn = 2 * resyncInterval

// isolatedNodes are the failing nodes whose pods a disruption budget would count as healthy without the withdrawal.
type isolatedNodes struct {
	all sets.Set[string]
	// cordoned are those that may be draining. The controller cannot see the evictions
	// that the API server refuses to other clients, so the cordon is its only sign of a drain.
	// Their order rotates, so that a node that is only cordoned cannot keep another's drain waiting.
	cordoned []string
}

func isIsolated(peer *v1alpha1.Peer) bool { return isFailing(peer) && convert.IsReporting(peer) }

func isCordonedAndReady(node *corev1.Node) bool {
	return node.Spec.Unschedulable && nodestate.IsKubeletReady(node)
}

func (c *Controller) getIsolatedNodes(ctx context.Context) isolatedNodes {
	nodes := isolatedNodes{all: sets.New[string]()}
	for _, name := range sets.List(c.getTrackedNodes()) {
		if node := c.getNode(ctx, name); isIsolated(c.getPeer(ctx, name)) && nodestate.IsKubeletReady(node) {
			nodes.all.Insert(name)
			if node.Spec.Unschedulable {
				nodes.cordoned = append(nodes.cordoned, name)
			}
		}
	}
	if count := len(nodes.cordoned); count > 0 {
		first := int(c.clock.Now().Unix()/int64(drainTurn.Seconds())) % count
		nodes.cordoned = slices.Concat(nodes.cordoned[first:], nodes.cordoned[:first])
	}
	return nodes
}

// selectPodsNeededByDrain applies selectPodsForBudget to each disruption budget that covers one of nodePods.
func (c *Controller) selectPodsNeededByDrain(ctx context.Context, nodes isolatedNodes, nodePods []corev1.Pod) (sets.Set[types.UID], error) {
	namespaces, needed := sets.New[string](), sets.New[types.UID]()
	for i := range nodePods {
		namespaces.Insert(nodePods[i].Namespace)
	}
	for namespace := range namespaces {
		var budgets policyv1.PodDisruptionBudgetList
		if err := c.live.List(ctx, &budgets, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		for _, budget := range budgets.Items {
			isCovered := func(pod corev1.Pod) bool { return coversPod(&budget, &pod) }
			if ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow || !slices.ContainsFunc(nodePods, isCovered) {
				continue
			}
			pods, err := c.listCoveredPods(ctx, &budget)
			if err != nil {
				return nil, err
			}
			for _, pod := range selectPodsForBudget(nodes, pods, int(budget.Status.DesiredHealthy)) {
				needed.Insert(pod.UID)
			}
		}
	}
	return needed, nil
}

// selectPodsForBudget returns the fewest pods on isolated nodes that must be Ready for a budget to permit an eviction from a
// cordoned one, and from no working node. It returns none if the budget would refuse those evictions even without a withdrawal. It counts
// pods and ignores status.currentHealthy, which lags behind the controller's own writes.
func selectPodsForBudget(nodes isolatedNodes, pods []corev1.Pod, desiredHealthyCount int) []*corev1.Pod {
	missingCount := desiredHealthyCount
	var ready, withdrawn []*corev1.Pod
	// unblocked holds the cordoned nodes with a pod that is not Ready, which can be evicted as soon as the budget is met.
	unblocked := sets.New[string]()
	for i := range pods {
		switch pod := &pods[i]; {
		case pod.DeletionTimestamp != nil:
		case readiness.IsReady(pod) && !nodes.all.Has(pod.Spec.NodeName):
			missingCount--
		case readiness.IsReady(pod):
			ready = append(ready, pod)
		// The API server evicts a pod in any phase but Running without consulting the budget.
		case !nodes.all.Has(pod.Spec.NodeName) || pod.Status.Phase != corev1.PodRunning:
		case isOnlyWithdrawn(pod):
			withdrawn = append(withdrawn, pod)
		case !readiness.WouldBeReady(pod) && slices.Contains(nodes.cordoned, pod.Spec.NodeName):
			unblocked.Insert(pod.Spec.NodeName)
		}
	}
	// Ready pods come first, so that a repeated evaluation selects the same ones.
	candidates := slices.Concat(ready, withdrawn)
	if missingCount <= 0 || missingCount > len(candidates) {
		return nil
	}
	// Each cordoned node in turn gives up the pod that it is to lose next, for as long as the budget can spare one.
	for _, node := range nodes.cordoned {
		onNode := slices.DeleteFunc(slices.Clone(candidates), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
		if len(onNode) > 0 && !unblocked.Has(node) && len(candidates) > missingCount {
			unblocked.Insert(node)
			candidates = slices.DeleteFunc(candidates, func(pod *corev1.Pod) bool { return pod == onNode[len(onNode)-1] })
		}
	}
	if unblocked.Len() == 0 {
		return nil
	}
	// A pod is restored only after the one that it replaces is withdrawn, or the budget would permit the eviction of a working pod meanwhile.
	selectedReadyCount := len(slices.DeleteFunc(slices.Clone(candidates[:missingCount]), isOnlyWithdrawn))
	return candidates[:max(missingCount-(len(ready)-selectedReadyCount), selectedReadyCount)]
}
