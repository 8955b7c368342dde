// Package nodestate computes, applies and removes the labels, the taint and the condition that peerwatch puts on a Node.
package nodestate

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// State is the labels, the taint and the condition of one Node. The zero value is none.
type State struct {
	Labels    map[string]string
	Taint     *corev1.Taint
	Condition *corev1.NodeCondition
}

var (
	labelKeys = []string{v1alpha1.LabelReady, v1alpha1.LabelState, v1alpha1.LabelBackendReady, v1alpha1.LabelBackendAvailable}
	taintKeys = []string{v1alpha1.TaintUnreachable, v1alpha1.TaintDegraded, v1alpha1.TaintHeld}
)

// GetDesired returns the state that a stored status calls for on a Node. The taint is never
// NoExecute, which would ignore disruption budgets.
func GetDesired(status *v1alpha1.PeerStatus, node *corev1.Node) State {
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready == nil {
		return State{}
	}
	nodeFault := status.Permits(v1alpha1.ActionTaint)
	degraded := meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionDegraded)
	backendReady := meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionBackendReady)
	// The kubelet and the DaemonSet controller end running pods that require this label,
	// so once it is true only evidence against the node itself turns it false.
	everProven := status.Proven || node.Labels[v1alpha1.LabelReady] == "true"
	m := State{
		Labels: map[string]string{
			v1alpha1.LabelReady:        strconv.FormatBool(ready.Reason == v1alpha1.ReasonHeldInService || everProven && !nodeFault && !degraded),
			v1alpha1.LabelState:        string(status.State),
			v1alpha1.LabelBackendReady: strconv.FormatBool(backendReady),
		},
		Condition: &corev1.NodeCondition{Type: v1alpha1.NodeConditionReachable, Status: corev1.ConditionTrue, Reason: status.Reason, Message: status.Message},
	}
	if backendReady {
		m.Labels[v1alpha1.LabelBackendAvailable] = "true"
	}
	switch {
	case nodeFault:
		m.Condition.Status = corev1.ConditionFalse
	case !status.Proven:
		m.Condition.Status = corev1.ConditionUnknown
	}
	switch {
	case ready.Reason == v1alpha1.ReasonHeldInService:
	case ready.Reason == v1alpha1.ReasonHeldOutOfService:
		m.Taint = &corev1.Taint{Key: v1alpha1.TaintHeld, Effect: corev1.TaintEffectNoSchedule}
	case nodeFault:
		m.Taint = &corev1.Taint{Key: v1alpha1.TaintUnreachable, Effect: corev1.TaintEffectNoSchedule}
	case degraded:
		m.Taint = &corev1.Taint{Key: v1alpha1.TaintDegraded, Effect: corev1.TaintEffectPreferNoSchedule}
	}
	return m
}

// GetCurrent returns the state that a Node has.
func GetCurrent(node *corev1.Node) State {
	m := State{Labels: maps.Clone(node.Labels)}
	maps.DeleteFunc(m.Labels, func(key, _ string) bool { return !slices.Contains(labelKeys, key) })
	if i := slices.IndexFunc(node.Spec.Taints, isOurTaint); i >= 0 {
		m.Taint = &node.Spec.Taints[i]
	}
	if i := slices.IndexFunc(node.Status.Conditions, isOurCondition); i >= 0 {
		m.Condition = &node.Status.Conditions[i]
	}
	return m
}

// IsEmpty reports whether there is no label, taint or condition.
func (m State) IsEmpty() bool { return len(m.Labels) == 0 && m.Taint == nil && m.Condition == nil }

func isOurTaint(t corev1.Taint) bool { return slices.Contains(taintKeys, t.Key) }

func isOurCondition(c corev1.NodeCondition) bool { return c.Type == v1alpha1.NodeConditionReachable }

// IsKubeletReady reports whether the Node's own Ready condition, which peerwatch never writes, is True.
func IsKubeletReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
