// Package verification tells a dead peer from one that is only cut off. The evaluator publishes a random nonce for a
// suspect. The suspect and its witnesses acknowledge it, and the suspect signs it into its answers, so no earlier proof can be reused.
// A prober that writes nothing in time is not reporting.
package verification

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// State is where the verification of one peer stands.
//
//	Closed --Open--> Requested --Deliver--> Delivered --Close--> Closed
//
// Open in any state starts again at Requested, with a new nonce.
type State int

// The states.
const (
	// Closed accepts only proofs that contain the nonce, if there is one.
	Closed State = iota
	// Requested has a nonce that is not yet stored where the suspect's prober can read it.
	Requested
	// Delivered waits for acknowledgements.
	Delivered
)

// Scope says which witnesses must acknowledge.
type Scope int

// The scopes.
const (
	// Full requires a new report from every witness.
	Full Scope = iota
	// Reducible is Full, but the failure reports are new, so the round may reduce it to RenewOnly.
	Reducible
	// RenewOnly requires a new report only from the witnesses that have not reported a failure.
	RenewOnly
)

// Verification is the state machine of one peer. The zero value accepts every proof.
type Verification struct {
	state State
	scope Scope
	nonce membership.VerificationNonce
	// previous is the nonce of the last closed verification. It stays valid until this one closes.
	previous membership.VerificationNonce

	openedAt, deliveredAt, closedAt time.Time
	firstAcknowledgement            Acknowledgement
	// repeat is true if a witness lost the peer after it had answered under this nonce.
	repeat bool
	// outdated is true if the result of the last closed verification must not demote the peer.
	outdated bool
}

// Restore returns a verification that an earlier leader stored. An open one accepts every proof until it closes.
func Restore(now time.Time, nonce membership.VerificationNonce, open bool) Verification {
	v := Verification{nonce: nonce, openedAt: now}
	if open {
		v.state = Requested
	}
	return v
}

// Open starts a verification with an unpredictable nonce.
func (v *Verification) Open(now time.Time, nonce membership.VerificationNonce, scope Scope) {
	previous := v.nonce
	if v.IsOpen() {
		previous = v.previous
	}
	*v = Verification{state: Requested, scope: scope, nonce: nonce, previous: previous, openedAt: now, closedAt: v.closedAt, outdated: v.outdated}
}

// Deliver records that the suspect's prober can read the nonce.
func (v *Verification) Deliver(now time.Time) {
	if v.state == Requested {
		v.state = Delivered
		v.deliveredAt = now
	}
}

// RequestRepeat makes Close ask for another verification.
func (v *Verification) RequestRepeat() { v.repeat = true }

// Invalidate makes IsConclusiveAt false until the next Close.
func (v *Verification) Invalidate() { v.outdated = true }

// IsOpen reports whether the state is Requested or Delivered.
func (v *Verification) IsOpen() bool { return v.state != Closed }

// IsAcknowledged reports whether any prober has acknowledged the nonce.
func (v *Verification) IsAcknowledged() bool { return !v.firstAcknowledgement.receivedAt.IsZero() }

// IsConclusiveAt reports whether a valid verification closed at start or later.
func (v *Verification) IsConclusiveAt(start time.Time) bool {
	return !v.outdated && !v.closedAt.Before(start)
}

// IsCurrent reports whether a proof with this nonce was signed after the latest verification opened.
func (v *Verification) IsCurrent(nonce membership.VerificationNonce) bool {
	return v.nonce == 0 || nonce == v.nonce
}

// Accepts reports whether a proof with this nonce still counts as a vote.
func (v *Verification) Accepts(nonce membership.VerificationNonce) bool {
	return v.IsCurrent(nonce) || v.IsOpen() && (v.previous == 0 || nonce == v.previous)
}

// Nonce returns the latest nonce, or zero if there is none.
func (v *Verification) Nonce() membership.VerificationNonce { return v.nonce }

// Previous returns the nonce that stays valid while the verification is open, and zero once it is closed.
func (v *Verification) Previous() membership.VerificationNonce { return v.previous }

// OpenedAt returns when the latest verification opened.
func (v *Verification) OpenedAt() time.Time { return v.openedAt }

// ClosedAt returns when a verification last closed.
func (v *Verification) ClosedAt() time.Time { return v.closedAt }
