package servicefailover

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

const (
	// budgetTimeout bounds each wait for the disruption controller to count a change of readiness.
	budgetTimeout      = 2 * time.Second
	budgetPollInterval = 20 * time.Millisecond
	// A back-off follows a restoration that did not lead to an eviction, because each one sends requests to a failed node.
	minBudgetBackoff = 4 * time.Second
	maxBudgetBackoff = time.Minute
)

// RetryEviction handles an eviction that a disruption budget refused. If only withdrawals exhaust that budget,
// it restores as few pods as the budget needs, calls evict, and withdraws them again. Otherwise it returns refusal.
func (c *Controller) RetryEviction(ctx context.Context, pod *corev1.Pod, refusal error, evict func() error) error {
	budget, err := c.getBudget(ctx, pod)
	var blockers []corev1.Pod
	if err == nil && budget != nil && !c.isBackingOff(budget.UID) {
		blockers, err = c.selectBlockers(ctx, pod, budget)
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Reading the disruption budget")
	}
	if len(blockers) == 0 {
		return refusal
	}

	result := refusal
	initialCount := budget.Status.CurrentHealthy
	restoredCount := initialCount + int32(len(blockers))
	c.whileRestored(ctx, blockers, func() {
		if c.waitForBudget(ctx, pod, func(healthyCount int32) bool { return healthyCount >= restoredCount }) {
			result = evict()
		}
	})
	// Until the budget counts the pods as withdrawn again, it would let the next eviction through as well.
	c.waitForBudget(ctx, pod, func(healthyCount int32) bool { return healthyCount <= initialCount })
	c.updateBackoff(budget.UID, result)
	return result
}

func (c *Controller) isBackingOff(budget types.UID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clock.Now().Before(c.budgetRetryAt[budget])
}

func (c *Controller) updateBackoff(budget types.UID, result error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if result != nil {
		c.budgetRetryAt[budget] = c.clock.Now().Add(c.budgetBackoff.When(budget))
		return
	}
	c.budgetBackoff.Forget(budget)
	delete(c.budgetRetryAt, budget)
}

// getBudget returns nil if no budget covers the pod.
func (c *Controller) getBudget(ctx context.Context, pod *corev1.Pod) (*policyv1.PodDisruptionBudget, error) {
	var budgets policyv1.PodDisruptionBudgetList
	if err := c.live.List(ctx, &budgets, client.InNamespace(pod.Namespace)); err != nil {
		return nil, err
	}
	for i := range budgets.Items {
		if coversPod(&budgets.Items[i], pod) {
			return &budgets.Items[i], nil
		}
	}
	return nil, nil
}

func coversPod(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && budget.Namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels))
}

func (c *Controller) listCoveredPods(ctx context.Context, budget *policyv1.PodDisruptionBudget) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = c.live.List(ctx, &pods, client.InNamespace(budget.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return pods.Items, err
}

// isOnlyWithdrawn reports whether the withdrawal alone keeps the pod from being Ready.
func isOnlyWithdrawn(pod *corev1.Pod) bool {
	return readiness.IsWithdrawn(pod) && !readiness.IsReady(pod) && readiness.WouldBeReady(pod)
}

// selectBlockers returns the withdrawn pods whose restoration lets the budget permit the eviction, or none if that would not suffice.
func (c *Controller) selectBlockers(ctx context.Context, evicted *corev1.Pod, budget *policyv1.PodDisruptionBudget) ([]corev1.Pod, error) {
	pods, err := c.listCoveredPods(ctx, budget)
	// A pod that is not Ready can be evicted once the budget is met. A Ready one needs one more healthy pod.
	neededCount := int(budget.Status.DesiredHealthy - budget.Status.CurrentHealthy)
	if readiness.IsReady(evicted) {
		neededCount++
	}
	// Kubernetes itself marks the pods of a Node that is not Ready, so those would not count without the withdrawal either.
	blockers := slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return pod.UID == evicted.UID || !isOnlyWithdrawn(&pod) || !nodestate.IsKubeletReady(c.getNode(ctx, pod.Spec.NodeName))
	})
	if err != nil || neededCount <= 0 || neededCount > len(blockers) {
		return nil, err
	}
	return blockers[:neededCount], nil
}

// whileRestored leaves a pod that it cannot withdraw again to Reconcile, which finds it as a ready endpoint.
func (c *Controller) whileRestored(ctx context.Context, pods []corev1.Pod, f func()) {
	var err error
	for i := range pods {
		pod := &pods[i]
		condition := *readiness.FindCondition(pod, v1alpha1.PodConditionReachable)
		c.setSuspended(pod, true)
		defer c.setSuspended(pod, false)
		if err = readiness.Restore(ctx, c.client, pod, c.clock.Now()); err != nil {
			break
		}
		defer func() {
			cause := readiness.Cause{Reason: condition.Reason, Message: condition.Message, Since: condition.LastTransitionTime.Time}
			if err := readiness.Withdraw(ctx, c.client, pod, cause); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Withdrawing a pod again", "pod", client.ObjectKeyFromObject(pod).String())
			}
		}()
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Restoring a pod for its disruption budget")
		return
	}
	f()
}

func (c *Controller) waitForBudget(ctx context.Context, pod *corev1.Pod, isExpected func(healthyCount int32) bool) bool {
	return wait.PollUntilContextTimeout(ctx, budgetPollInterval, budgetTimeout, true, func(ctx context.Context) (bool, error) {
		budget, err := c.getBudget(ctx, pod)
		return budget != nil && isExpected(budget.Status.CurrentHealthy), err
	}) == nil
}

func (c *Controller) setSuspended(pod *corev1.Pod, suspended bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if suspended {
		c.suspended.Insert(pod.UID)
	} else {
		c.suspended.Delete(pod.UID)
	}
}

func (c *Controller) isSuspended(pod *corev1.Pod) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.suspended.Has(pod.UID)
}
