package convert

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// checkCondition stores the result of a self-check. The condition is absent for CheckUnknown.
type checkCondition struct {
	conditionType  string
	passed, failed evaluator.Finding
}

var (
	servicesCondition = checkCondition{
		conditionType: v1alpha1.ConditionServicesReachable,
		passed:        evaluator.Finding{Reason: v1alpha1.ReasonClusterIPsReachable, Message: "Its prober connects to a ClusterIP."},
		failed:        evaluator.Finding{Reason: v1alpha1.ReasonClusterIPsUnreachable, Message: "Its prober can no longer connect to a ClusterIP."},
	}
	dnsCondition = checkCondition{
		conditionType: v1alpha1.ConditionDNSHealthy,
		passed:        evaluator.Finding{Reason: v1alpha1.ReasonNameResolves, Message: "Its prober resolves a cluster DNS name."},
		failed:        evaluator.Finding{Reason: v1alpha1.ReasonLookupsFail, Message: "Its prober cannot resolve a cluster DNS name."},
	}
)

func (c *checkCondition) encode(conditions *[]metav1.Condition, result membership.CheckResult, now time.Time) {
	var condition metav1.Condition
	switch result {
	case membership.CheckPassed:
		condition = NewCondition(c.conditionType, true, c.passed)
	case membership.CheckFailed:
		condition = NewCondition(c.conditionType, false, c.failed)
	default:
		meta.RemoveStatusCondition(conditions, c.conditionType)
		return
	}
	condition.LastTransitionTime = metav1.NewTime(now)
	meta.SetStatusCondition(conditions, condition)
}

func (c *checkCondition) decode(conditions []metav1.Condition) membership.CheckResult {
	switch {
	case meta.IsStatusConditionTrue(conditions, c.conditionType):
		return membership.CheckPassed
	case meta.IsStatusConditionFalse(conditions, c.conditionType):
		return membership.CheckFailed
	}
	return membership.CheckUnknown
}
