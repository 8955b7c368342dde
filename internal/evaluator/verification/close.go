package verification

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// Timeouts say how long a prober may take to acknowledge.
type Timeouts struct {
	// Base is the time allowed when the API server is idle, and WriteDelay how late it has recently stored writes.
	Base, WriteDelay time.Duration
	// CoverDelivery extends Base by at least the time that storing the nonce took, which no Byzantine witness can shorten.
	// It is for clusters in which one failure report can demote a peer.
	CoverDelivery bool
}

// Delivery records the latest nonce that a witness could read for one target.
type Delivery struct {
	Nonce membership.VerificationNonce
	At    time.Time
}

// Witness is what closing a verification needs to know about one witness of the suspect.
type Witness struct {
	Reporter *Reporter
	Delivery Delivery
	// ReportsFailure is true if its report says that it does not reach the suspect.
	ReportsFailure bool
	// HasOldProof is true if its report holds a proof from before the verification opened.
	HasOldProof bool
	// IsSuspected is true if a quorum reports that this witness has failed too.
	IsSuspected bool
}

func (v *Verification) getExtension(timeouts Timeouts) time.Duration {
	if timeouts.CoverDelivery {
		return max(timeouts.WriteDelay, min(v.deliveredAt.Sub(v.openedAt), maxRoundTrip))
	}
	return timeouts.WriteDelay
}

// GetCloseTime returns when every prober will have had its time. A verification that nobody
// has acknowledged has no close time, because that shows only that the evaluator receives nothing.
func (v *Verification) GetCloseTime(timeouts Timeouts, witnesses []Witness) (closeTime time.Time, known bool) {
	if v.state != Delivered || !v.IsAcknowledged() {
		return time.Time{}, false
	}
	timeout := timeouts.Base + max(v.firstAcknowledgement.getRoundTrip(), v.getExtension(timeouts))
	closeTime = getLater(v.firstAcknowledgement.getSettleTime().Add(timeouts.Base), v.deliveredAt.Add(timeout))
	limit := v.deliveredAt.Add(timeout + maxRoundTrip)
	for _, w := range witnesses {
		if !w.HasOldProof || !w.Reporter.IsReporting() {
			continue
		}
		// A late renewal of this proof could demote a live peer, so the witness gets WriteDelay twice.
		deadline := w.Delivery.At.Add(timeout)
		if !w.IsSuspected {
			deadline = deadline.Add(timeouts.WriteDelay)
		}
		if w.Delivery.Nonce != v.nonce || deadline.After(limit) {
			deadline = limit
		}
		closeTime = getLater(closeTime, deadline)
	}
	return closeTime, true
}

// Close marks as not reporting each prober that had to acknowledge, had time to, and wrote nothing.
// It reports whether another verification was requested.
func (v *Verification) Close(now time.Time, timeouts Timeouts, suspect *Reporter, witnesses []Witness) (repeat bool) {
	suspect.requireWriteAfter(v.openedAt)
	// A round makes all witnesses write at once, so the last waits for the first round trip and for the queue that has built up since.
	witnessTimeout := timeouts.Base + v.firstAcknowledgement.getRoundTrip() + v.getExtension(timeouts)
	for _, w := range witnesses {
		hadTime := w.Delivery.Nonce == v.nonce && now.Sub(w.Delivery.At) >= witnessTimeout
		if hadTime && v.mustAcknowledge(w) {
			w.Reporter.requireWriteAfter(v.openedAt)
		}
	}
	v.state = Closed
	v.closedAt = now
	v.previous = 0
	v.outdated = false
	return v.repeat
}

func (v *Verification) mustAcknowledge(w Witness) bool {
	return v.scope != RenewOnly || !w.ReportsFailure
}

// IsMissedBy reports whether a witness has written long after it could read the nonce, and yet its report
// on the suspect contains reportedNonce, an older one. That witness does not receive the round.
func (v *Verification) IsMissedBy(w Witness, reportedNonce membership.VerificationNonce, timeouts Timeouts) bool {
	return !v.IsCurrent(reportedNonce) && v.mustAcknowledge(w) && w.Delivery.Nonce == v.nonce &&
		w.Reporter.LastWriteAt().Sub(w.Delivery.At) > timeouts.Base+2*timeouts.WriteDelay
}

// NeedsFullScope reports whether a RenewOnly verification has waited too long for any acknowledgement.
func (v *Verification) NeedsFullScope(now time.Time, timeouts Timeouts) bool {
	return v.state == Delivered && v.scope == RenewOnly && !v.IsAcknowledged() && now.Sub(v.deliveredAt) >= 2*(timeouts.Base+timeouts.WriteDelay)
}

func getLater(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
