package v1alpha1

import "strings"

// Action is a set of things that the evidence against a peer permits. Other rules, such as the brake, can still block them.
type Action uint8

// The actions.
const (
	// ActionTaint sets peerwatch.io/unreachable on the Node.
	ActionTaint Action = 1 << iota
	// ActionWithdraw takes the node's pods out of their Services.
	ActionWithdraw
	// ActionKeepWithdrawn leaves withdrawn pods out of their Services.
	ActionKeepWithdrawn
	// ActionEvict evicts the pods that opt in.
	ActionEvict

	noAction Action = 0
)

// Permits reports whether a SUSPECT or INACTIVE peer with this reason permits an action.
// A reason that this version does not know counts as NoEvidence.
func (r Reason) Permits(action Action) bool {
	permitted, known := permittedActions[r]
	if !known {
		permitted = permittedActions[ReasonNoEvidence]
	}
	return permitted&action == action
}

// IsProberFault reports whether a SUSPECT peer with this reason has no evidence against its node. Such a peer never becomes INACTIVE.
func (r Reason) IsProberFault() bool { return !r.Permits(ActionTaint) }

// RulesOutEviction reports whether this reason shows that the node's pods may well be working. It is
// false for Recovering, NoEvidence and unknown reasons, which permit no eviction either but say nothing about the fault.
func (r Reason) RulesOutEviction() bool {
	_, known := permittedActions[r]
	return known && !r.Permits(ActionEvict) && r != ReasonRecovering && r != ReasonNoEvidence
}

// GetReason returns the status's reason. 0.1.0 stored ProberDown, with a taint, also for a dead node
// whose prober pod was being replaced. Such a status counts as a node fault until there is new evidence.
func (s *PeerStatus) GetReason() Reason {
	if s.Reason == string(ReasonProberDown) && strings.HasPrefix(s.Message, "The Node is Ready but its prober is not running.") {
		return ReasonNoEvidence
	}
	return Reason(s.Reason)
}

// IsDemoted reports whether the state is SUSPECT or INACTIVE.
func (s *PeerStatus) IsDemoted() bool { return s.State == StateSuspect || s.State == StateInactive }

// Permits reports whether the stored evidence permits an action.
func (s *PeerStatus) Permits(action Action) bool {
	return s.IsDemoted() && s.GetReason().Permits(action)
}

// HasNodeFault reports whether there is evidence against the node itself, and not only against its prober.
func (s *PeerStatus) HasNodeFault() bool { return s.Permits(ActionTaint) }
