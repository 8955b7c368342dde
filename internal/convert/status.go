package convert

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// StatusContext is what a PeerStatus holds beside the evaluator's Status.
type StatusContext struct {
	// Previous supplies the timestamps that must not move, and the fields that other controllers write.
	Previous *v1alpha1.PeerStatus
	// APITime is the API server's time, so that the timestamps can be compared with those of other objects.
	APITime             time.Time
	DeadHold            time.Duration
	Ready, BackendReady metav1.Condition
}

// EncodeStatus returns the PeerStatus to store. It has no observedGeneration,
// because heartbeats raise the generation and following it would cost a write each.
func EncodeStatus(status *evaluator.Status, context StatusContext) v1alpha1.PeerStatus {
	s := v1alpha1.PeerStatus{
		State: v1alpha1.PeerState(status.State), Reason: string(status.Reason), Message: status.Message,
		Proven: status.Proven, Relapses: int32(status.FlapCount), Tally: fmt.Sprintf("%d/%d", status.ProofCount, status.WitnessCount),
		Witnesses: mapSlice(status.Assignment.Witnesses, EncodeContact), Targets: mapSlice(status.Assignment.Targets, EncodeContact),
		Backend: EncodeBackend(status.Backend), WriteLagSeconds: int32(status.WriteDelay.Seconds()),
		ServiceFailover: context.Previous.ServiceFailover,
		Conditions:      slices.Clone(context.Previous.Conditions),
	}
	s.Confidence, s.Factors = EncodeFactors(status.Factors)
	if status.Epoch > 0 {
		s.AcceptedEpoch, s.Endpoint, s.PublicKey = int64(status.Epoch), status.Endpoint.String(), slices.Clone(status.Key[:])
	}
	if nonce := status.Assignment.Verification; nonce != 0 {
		s.Inquiry = &v1alpha1.Inquiry{Number: int64(nonce), Open: status.VerificationOpen, Previous: int64(status.PreviousNonce)}
	}
	if status.IsSilent {
		s.Silence = encodeSilence(status.SilentFor, context)
	}
	if status.IsSilent && status.State == membership.Suspect {
		totalSeconds := int32(context.DeadHold.Seconds())
		s.Hold = &v1alpha1.Hold{Since: s.Silence.Since, ServedSeconds: min(s.Silence.Seconds, totalSeconds), TotalSeconds: totalSeconds}
	}
	for _, condition := range []metav1.Condition{
		newStateCondition(v1alpha1.ConditionActive, membership.Active, status),
		newStateCondition(v1alpha1.ConditionSuspect, membership.Suspect, status),
		newStateCondition(v1alpha1.ConditionInactive, membership.Inactive, status),
		context.Ready,
		newDegradedCondition(status),
		NewCondition(v1alpha1.ConditionLinksHealthy, status.Links.Reason == v1alpha1.ReasonLinksWork, status.Links),
		context.BackendReady,
		NewCondition(v1alpha1.ConditionReporting, status.IsReporting, status.Reporting),
	} {
		condition.LastTransitionTime = metav1.NewTime(context.APITime)
		meta.SetStatusCondition(&s.Conditions, condition)
	}
	servicesCondition.encode(&s.Conditions, status.SelfChecks.ClusterIP, context.APITime)
	dnsCondition.encode(&s.Conditions, status.SelfChecks.DNS, context.APITime)
	return s
}

func encodeSilence(silentFor time.Duration, context StatusContext) *v1alpha1.Silence {
	silence := &v1alpha1.Silence{Since: metav1.NewTime(context.APITime.Add(-silentFor)), Seconds: int32(silentFor.Seconds())}
	switch previous := context.Previous; {
	case previous.Silence != nil && previous.Silence.Seconds <= silence.Seconds:
		silence.Since = previous.Silence.Since
	case previous.Silence == nil && previous.Hold != nil: // stored by 0.1.0
		silence.Since = previous.Hold.Since
	}
	return silence
}

// NewCondition returns a condition with no transition time.
func NewCondition(conditionType string, isTrue bool, finding evaluator.Finding) metav1.Condition {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: string(finding.Reason), Message: finding.Message}
	if isTrue {
		condition.Status = metav1.ConditionTrue
	}
	return condition
}

func newStateCondition(conditionType string, state membership.State, status *evaluator.Status) metav1.Condition {
	if status.State != state {
		return NewCondition(conditionType, false, evaluator.Finding{Reason: status.Reason})
	}
	return NewCondition(conditionType, true, status.Finding)
}

func newDegradedCondition(status *evaluator.Status) metav1.Condition {
	if status.Degraded {
		return NewCondition(v1alpha1.ConditionDegraded, true, evaluator.Finding{Reason: v1alpha1.ReasonLossyLinks, Message: status.Message})
	}
	return NewCondition(v1alpha1.ConditionDegraded, false, evaluator.Finding{Reason: v1alpha1.ReasonLossInLimits})
}

// DecodeStatus is the inverse of EncodeStatus. A field that cannot be parsed is zero, so the evaluator writes it again.
func DecodeStatus(s *v1alpha1.PeerStatus) evaluator.Status {
	status := evaluator.Status{
		Epoch: membership.Epoch(s.AcceptedEpoch),
		State: membership.State(s.State), FlapCount: int(s.Relapses), Reason: s.GetReason(), Message: s.Message,
		Proven:      s.Proven,
		Degraded:    meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionDegraded),
		IsReporting: !meta.IsStatusConditionFalse(s.Conditions, v1alpha1.ConditionReporting),
		Links:       decodeFinding(s, v1alpha1.ConditionLinksHealthy), Reporting: decodeFinding(s, v1alpha1.ConditionReporting),
		SelfChecks: membership.SelfChecks{ClusterIP: servicesCondition.decode(s.Conditions), DNS: dnsCondition.decode(s.Conditions)},
		WriteDelay: time.Duration(s.WriteLagSeconds) * time.Second,
		Assignment: DecodeAssignment(s), Backend: DecodeBackend(s.Backend),
	}
	status.Endpoint, _ = netip.ParseAddrPort(s.Endpoint)
	copy(status.Key[:], s.PublicKey)
	_, _ = fmt.Sscanf(s.Tally, "%d/%d", &status.ProofCount, &status.WitnessCount)
	if f := s.Factors; f != nil {
		status.Factors = membership.Factors{Proof: decodeDecimal(f.Proof), Freshness: decodeDecimal(f.Freshness), Witness: decodeDecimal(f.Witness)}
	}
	switch {
	case s.Silence != nil:
		status.IsSilent, status.SilentFor = true, time.Duration(s.Silence.Seconds)*time.Second
	case s.Hold != nil: // stored by 0.1.0, which has no status.silence
		status.IsSilent, status.SilentFor = true, time.Duration(s.Hold.ServedSeconds)*time.Second
	}
	if s.Inquiry != nil {
		status.VerificationOpen, status.PreviousNonce = s.Inquiry.Open, membership.VerificationNonce(s.Inquiry.Previous)
	}
	return status
}

func decodeFinding(s *v1alpha1.PeerStatus, conditionType string) evaluator.Finding {
	if condition := meta.FindStatusCondition(s.Conditions, conditionType); condition != nil {
		return evaluator.Finding{Reason: v1alpha1.Reason(condition.Reason), Message: condition.Message}
	}
	return evaluator.Finding{}
}

func decodeDecimal(decimal v1alpha1.Decimal) float64 {
	value, _ := strconv.ParseFloat(string(decimal), 64) // the CRD's pattern admits only numbers
	return value
}

// EncodeRound returns the spec that stores a round.
func EncodeRound(round wire.Round) v1alpha1.VerificationRoundSpec {
	return v1alpha1.VerificationRoundSpec{Suspects: mapSlice(round, func(s wire.Suspect) v1alpha1.Suspect {
		return v1alpha1.Suspect{Name: string(s.Name), Nonce: int64(s.Nonce), RenewOnly: s.RenewOnly}
	})}
}

// DecodeRound takes nil if no round is stored.
func DecodeRound(round *v1alpha1.VerificationRound) wire.Round {
	if round == nil {
		return nil
	}
	return mapSlice(round.Spec.Suspects, func(s v1alpha1.Suspect) wire.Suspect {
		return wire.Suspect{Name: membership.Name(s.Name), Nonce: membership.VerificationNonce(s.Nonce), RenewOnly: s.RenewOnly}
	})
}
