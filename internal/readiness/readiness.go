// Package readiness holds every write that peerwatch makes to a pod's status. The admission policy
// in config/admission/manager.yaml permits exactly these.
package readiness

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// requestTimeout bounds each patch, because the callers have few workers.
const requestTimeout = 15 * time.Second

// FindCondition returns nil if the pod has no condition of this type.
func FindCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

// HasCondition reports whether the pod has a condition of this type with this status.
func HasCondition(pod *corev1.Pod, conditionType corev1.PodConditionType, status corev1.ConditionStatus) bool {
	condition := FindCondition(pod, conditionType)
	return condition != nil && condition.Status == status
}

// IsReady reports whether the pod's Ready condition is True.
func IsReady(pod *corev1.Pod) bool { return HasCondition(pod, corev1.PodReady, corev1.ConditionTrue) }

// IsWithdrawn reports whether peerwatch has taken the pod out of its Services.
func IsWithdrawn(pod *corev1.Pod) bool {
	return HasCondition(pod, v1alpha1.PodConditionReachable, corev1.ConditionFalse)
}

// WouldBeReady applies the kubelet's formula to a pod that is not being deleted: its containers and its readiness gates are all ready.
func WouldBeReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning &&
		HasCondition(pod, corev1.ContainersReady, corev1.ConditionTrue) &&
		!slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
			return !HasCondition(pod, gate.ConditionType, corev1.ConditionTrue)
		})
}

// Cause is the reason and the message of the conditions that a write sets, and their transition time.
type Cause struct {
	Reason, Message string
	Since           time.Time
}

func (c Cause) newFalseCondition(conditionType corev1.PodConditionType) corev1.PodCondition {
	return corev1.PodCondition{
		Type: conditionType, Status: corev1.ConditionFalse, Reason: c.Reason, Message: c.Message, LastTransitionTime: metav1.NewTime(c.Since),
	}
}

// Withdraw takes a Ready pod out of its Services. It fails with a conflict if the pod has changed since it was read.
func Withdraw(ctx context.Context, c client.StatusClient, pod *corev1.Pod, cause Cause) error {
	conditions := setCondition(pod.Status.Conditions, cause.newFalseCondition(corev1.PodReady))
	conditions = setCondition(conditions, cause.newFalseCondition(v1alpha1.PodConditionReachable))
	return patchConditions(ctx, c, pod, conditions, client.MergeFromWithOptimisticLock{})
}

// Release ends a withdrawal and leaves Ready to the kubelet, which sets it within 10 s.
func Release(ctx context.Context, c client.StatusClient, pod *corev1.Pod) error {
	return patchConditions(ctx, c, pod, removeReachable(pod.Status.Conditions))
}

// Restore ends a withdrawal and sets Ready at once if WouldBeReady. The caller must know that the stored status is
// still the kubelet's. It fails with a conflict if the pod has changed since it was read.
func Restore(ctx context.Context, c client.StatusClient, pod *corev1.Pod, now time.Time) error {
	conditions := removeReachable(pod.Status.Conditions)
	if WouldBeReady(pod) && !IsReady(pod) {
		conditions = setCondition(conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now)})
	}
	return patchConditions(ctx, c, pod, conditions, client.MergeFromWithOptimisticLock{})
}

// MarkEvicted says of an evicted pod what its kubelet cannot. A Job counts its back-off from
// cause.Since, and a Service stops falling back on the pod.
func MarkEvicted(ctx context.Context, c client.StatusClient, pod *corev1.Pod, cause Cause) error {
	return patchConditions(ctx, c, pod, setCondition(pod.Status.Conditions, cause.newFalseCondition(corev1.PodReady)))
}

func setCondition(conditions []corev1.PodCondition, condition corev1.PodCondition) []corev1.PodCondition {
	i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	if i < 0 {
		return append(slices.Clone(conditions), condition)
	}
	conditions = slices.Clone(conditions)
	condition.ObservedGeneration = conditions[i].ObservedGeneration
	conditions[i] = condition
	return conditions
}

func removeReachable(conditions []corev1.PodCondition) []corev1.PodCondition {
	return slices.DeleteFunc(slices.Clone(conditions), func(c corev1.PodCondition) bool { return c.Type == v1alpha1.PodConditionReachable })
}

// patchConditions replaces *pod with the stored result. The patch names the UID, so it never applies to a later pod of the same name.
func patchConditions(ctx context.Context, c client.StatusClient, pod *corev1.Pod, conditions []corev1.PodCondition, options ...client.MergeFromOption) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	before := &corev1.Pod{Namespace: pod.Namespace, Name: pod.Name, ResourceVersion: pod.ResourceVersion}
	after := before.DeepCopy()
	before.Status.Conditions = pod.Status.Conditions
	after.UID, after.Status.Conditions = pod.UID, conditions
	if err := c.Status().Patch(ctx, after, client.StrategicMergeFrom(before, options...)); err != nil {
		return err
	}
	*pod = *after
	return nil
}
