package verification

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// maxRoundTrip bounds how much a slow acknowledgement extends a verification.
const maxRoundTrip = 30 * time.Second

// Acknowledgement is the round trip of a nonce through one prober, which measures the API server's latency.
type Acknowledgement struct{ deliveredAt, receivedAt time.Time }

func (a Acknowledgement) getRoundTrip() time.Duration {
	return min(a.receivedAt.Sub(a.deliveredAt), maxRoundTrip)
}

// getSettleTime returns when an acknowledgement that took twice as long would have been received.
func (a Acknowledgement) getSettleTime() time.Time { return a.receivedAt.Add(a.getRoundTrip()) }

// AcknowledgementLog finds the latest delivery time from which two different probers have
// acknowledged any nonce. It needs two, so that one Byzantine node cannot shorten a verification.
type AcknowledgementLog struct {
	// latestSender acknowledged the most recent delivery of all, at latestDeliveredAt.
	latestSender      membership.Name
	latestDeliveredAt time.Time
	confirmed         Acknowledgement
}

func (l *AcknowledgementLog) add(sender membership.Name, a Acknowledgement) {
	// otherSender and otherDeliveredAt become the earlier of a and the latest delivery.
	otherSender, otherDeliveredAt := sender, a.deliveredAt
	if a.deliveredAt.After(l.latestDeliveredAt) {
		otherSender, l.latestSender = l.latestSender, sender
		otherDeliveredAt, l.latestDeliveredAt = l.latestDeliveredAt, a.deliveredAt
	}
	if otherSender != l.latestSender && otherDeliveredAt.After(l.confirmed.deliveredAt) {
		l.confirmed = Acknowledgement{otherDeliveredAt, a.receivedAt}
	}
}

// AcknowledgeAsSuspect handles a heartbeat that contains the nonce.
func (v *Verification) AcknowledgeAsSuspect(now time.Time, suspect membership.Name, log *AcknowledgementLog) {
	v.Acknowledge(now, suspect, v.deliveredAt, log)
}

// Acknowledge handles a report that contains the nonce. deliveredAt is when its sender could first read that nonce.
func (v *Verification) Acknowledge(now time.Time, sender membership.Name, deliveredAt time.Time, log *AcknowledgementLog) {
	if !v.IsOpen() {
		return
	}
	a := Acknowledgement{deliveredAt, now}
	if deliveredAt.Before(v.openedAt) { // it arrived before the response to the write that stored the nonce
		a.deliveredAt = now
	} else {
		log.add(sender, a)
	}
	if !v.IsAcknowledged() {
		v.firstAcknowledgement = a
	}
}

// AdoptAcknowledgement times a RenewOnly verification, which nobody acknowledges if its
// suspect is dead, by the acknowledgements of nonces that were delivered no earlier.
func (v *Verification) AdoptAcknowledgement(log *AcknowledgementLog) {
	if v.state != Delivered || v.scope != RenewOnly || v.deliveredAt.After(log.confirmed.deliveredAt) {
		return
	}
	if !v.IsAcknowledged() || log.confirmed.getSettleTime().Before(v.firstAcknowledgement.getSettleTime()) {
		v.firstAcknowledgement = log.confirmed
	}
}
