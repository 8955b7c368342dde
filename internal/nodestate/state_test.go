package nodestate_test

import (
	"maps"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

func TestFor(t *testing.T) {
	const active, suspect, inactive = v1alpha1.StateActive, v1alpha1.StateSuspect, v1alpha1.StateInactive
	for name, row := range map[string]struct {
		state           v1alpha1.PeerState
		proven          bool
		ready, degraded metav1.ConditionStatus
		reason          string

		label, taint string
		reachable    corev1.ConditionStatus
	}{
		"proven":            {active, true, "True", "False", "", "true", "", "True"},
		"not yet proven":    {active, false, "False", "False", "", "false", "", "Unknown"},
		"degraded":          {active, true, "False", "True", "", "false", "peerwatch.io/degraded:PreferNoSchedule", "True"},
		"suspect":           {suspect, false, "False", "False", "", "false", "peerwatch.io/unreachable:NoSchedule", "False"},
		"inactive":          {inactive, false, "False", "False", "", "false", "peerwatch.io/unreachable:NoSchedule", "False"},
		"dead and held in":  {inactive, false, "True", "False", v1alpha1.ReasonHeldInService, "true", "", "False"},
		"lossy and held in": {active, true, "True", "True", v1alpha1.ReasonHeldInService, "true", "", "True"},
		"dead and held out": {inactive, false, "False", "False", v1alpha1.ReasonHeldOutOfService, "false", "peerwatch.io/held:NoSchedule", "False"},
		"held out":          {active, true, "False", "False", v1alpha1.ReasonHeldOutOfService, "true", "peerwatch.io/held:NoSchedule", "True"},
	} {
		g, taint := NewWithT(t), ""
		m := nodestate.GetDesired(&v1alpha1.PeerStatus{State: row.state, Proven: row.proven, Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: row.ready, Reason: row.reason}, {Type: v1alpha1.ConditionDegraded, Status: row.degraded},
		}}, &corev1.Node{})
		if m.Taint != nil {
			taint = m.Taint.ToString()
		}
		g.Expect(m.Labels).To(Equal(map[string]string{
			"peerwatch.io/ready": row.label, "peerwatch.io/state": string(row.state), "peerwatch.io/backend-ready": "false",
		}), name)
		g.Expect(taint).To(Equal(row.taint), name)
		g.Expect(m.Condition.Status).To(Equal(row.reachable), name)
	}
}

func TestAnEmptyStatusGivesAnEmptyState(t *testing.T) {
	NewWithT(t).Expect(nodestate.GetDesired(&v1alpha1.PeerStatus{}, &corev1.Node{}).IsEmpty()).To(BeTrue())
}

func TestProberFaultSetsNoTaintAndKeepsTheReadyLabel(t *testing.T) {
	for reason, state := range map[string]v1alpha1.PeerState{
		"ProberDown": v1alpha1.StateSuspect, "ProberUnresponsive": v1alpha1.StateSuspect, "ProberNotRegistered": v1alpha1.StateSuspect,
		"ProbesBlocked": v1alpha1.StateSuspect, "ProberFirewalled": v1alpha1.StateSuspect, "ProberRecovering": v1alpha1.StateSuspect,
		"ProberMissing": v1alpha1.StateActive, "MostProbersDown": v1alpha1.StateActive,
	} {
		for _, label := range []string{"true", "false"} {
			g := NewWithT(t)
			status := &v1alpha1.PeerStatus{State: state, Reason: reason, Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: "False"}}}
			m := nodestate.GetDesired(status, &corev1.Node{Labels: map[string]string{v1alpha1.LabelReady: label}})
			g.Expect(m.Taint).To(BeNil(), reason)
			g.Expect(m.Labels).To(HaveKeyWithValue(v1alpha1.LabelReady, label), reason)
			g.Expect(m.Condition.Status).To(Equal(corev1.ConditionUnknown), reason)
		}
	}
}

func TestProberDownStoredByTheFirstReleaseKeepsItsTaint(t *testing.T) {
	m := nodestate.GetDesired(&v1alpha1.PeerStatus{
		State: v1alpha1.StateSuspect, Reason: "ProberDown", Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: "False"}},
		Message: "The Node is Ready but its prober is not running. Check that pod's events and logs.",
	}, &corev1.Node{})
	NewWithT(t).Expect(m.Taint).To(HaveField("Key", v1alpha1.TaintUnreachable))
}

func TestBackendAvailableExistsOnlyWhileTheBackendIsReady(t *testing.T) {
	node := &corev1.Node{Labels: map[string]string{v1alpha1.LabelBackendAvailable: "true"}}
	for backendStatus, expected := range map[metav1.ConditionStatus]map[string]string{"True": node.Labels, "False": {}, "Unknown": {}} {
		m := nodestate.GetDesired(&v1alpha1.PeerStatus{State: v1alpha1.StateActive, Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady}, {Type: v1alpha1.ConditionBackendReady, Status: backendStatus},
		}}, node)
		maps.DeleteFunc(m.Labels, func(key, _ string) bool { return key != v1alpha1.LabelBackendAvailable })
		NewWithT(t).Expect(m.Labels).To(Equal(expected), string(backendStatus))
	}
}

func TestGetCurrentIgnoresForeignLabelsAndTaints(t *testing.T) {
	g, node := NewWithT(t), &corev1.Node{}
	node.Labels = map[string]string{"peerwatch.io/prober": "true"}
	node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady}}
	g.Expect(nodestate.GetCurrent(node).IsEmpty()).To(BeTrue())
	g.Expect(node.Labels).To(HaveLen(1))

	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: v1alpha1.TaintHeld})
	g.Expect(nodestate.GetCurrent(node).Taint).To(HaveField("Key", v1alpha1.TaintHeld))
}
