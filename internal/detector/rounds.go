package detector

import (
	"maps"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// round is the schedule of one kind of challenge on one link.
type round struct {
	started time.Time
	sent    int
	// next is the next attempt, the end of the round or the start of another.
	next time.Time
	// verification is the nonce that the last attempt contained.
	verification membership.VerificationNonce
}

// startNow starts a round now unless one is under way.
func (r *round) startNow(now time.Time) {
	if r.sent == 0 && r.next.After(now) {
		r.next = now
	}
}

// minNonceLifetime lets an answer count on a link that is congested but works.
const minNonceLifetime = 2 * time.Second

type lane int

const (
	laneSmall lane = iota
	laneLarge
	laneRelay
)

// attempt is a challenge that may still be answered.
type attempt struct {
	link      *link
	lane      lane
	challenge wire.Challenge
	sent      time.Time
	// index is how many attempts of its round went before it.
	index int
	// forgeries bounds the signatures that one overheard nonce can cost.
	forgeries int
}

func (d *Detector) registerChallenge(now time.Time, l *link, lane lane, index int) (wire.Challenge, membership.Nonce) {
	c := wire.Challenge{Observer: d.self.ID.Name, Verification: l.target.Verification, Relayed: lane == laneRelay}
	nonce := membership.Nonce(d.self.Rand.Uint64())
	d.pending[nonce] = attempt{link: l, lane: lane, challenge: c, sent: now, index: index}
	return c, nonce
}

func (d *Detector) sendAttempt(now time.Time, l *link, r *round, lane lane, size int) error {
	if r.sent == 0 {
		r.started = now
	}
	c, nonce := d.registerChallenge(now, l, lane, r.sent)
	r.sent, r.next, r.verification = r.sent+1, now.Add(d.config.AttemptGap), c.Verification
	if l.machine.State() != membership.Active && d.wouldCongest(now, l.target.Name) {
		return nil // its failure is reported already, so a skipped attempt changes no report
	}
	return d.send(l.target.Endpoint, c.Packet(nonce), max(size, c.Room(l.target.Name)))
}

// deletePending forgets a lane's other challenges, so that one round counts once.
func (d *Detector) deletePending(l *link, lane lane) {
	maps.DeleteFunc(d.pending, func(_ membership.Nonce, a attempt) bool { return a.link == l && a.lane == lane })
}

func (d *Detector) deleteExpiredNonces(now time.Time) {
	oldest := now.Add(-max(d.config.getMaxPacketGap(), minNonceLifetime))
	maps.DeleteFunc(d.pending, func(_ membership.Nonce, a attempt) bool { return a.sent.Before(oldest) })
	maps.DeleteFunc(d.relaying, func(_ membership.Nonce, e pendingRelay) bool { return e.asked.Before(oldest) })
}

func (d *Detector) tickSmall(now time.Time, l *link) {
	r := &l.small
	if r.sent == d.config.Attempts && !now.Before(r.next) {
		d.handleMissedRound(now, l)
	}
	if now.Before(r.next) {
		return
	}
	if r.sent == 0 && l.misses > 0 && l.role != check {
		d.askRelays(now, l)
	}
	l.unsendable = d.sendAttempt(now, l, r, laneSmall, 0) != nil
}

func (d *Detector) handleMissedRound(now time.Time, l *link) {
	r := &l.small
	if l.misses == 0 {
		l.silentSince, l.isolatedMisses = r.started, 0
		if l.role == assigned && d.writer.nextRefresh.Sub(now) < d.config.getFailureWindow(0) {
			d.postponeRefresh() // the failure report that may follow would make it redundant
		}
	}
	if d.neighbours.hasReceivedFromOthers(l.target.Name, l.silentSince) {
		l.isolatedMisses++
	}
	l.misses++
	l.connections.unansweredCount = 0
	l.probed, l.acknowledged, r.sent = true, r.verification, 0
	if !d.config.EarlyRetry && l.acknowledged == l.target.Verification {
		r.next = r.started.Add(d.addJitter(d.config.Interval))
	}
	if _, demoted := l.machine.Apply(now, membership.Signal{ExtraRounds: l.adaptiveThreshold.rounds(now, &d.config)}); demoted {
		l.clean = d.isClean(l)
	}
	if l.machine.State() != membership.Active {
		l.hits = 0
		l.machine.Expire(now)
		if l.role == check { // there may be many, as in a partition
			r.next = r.started.Add(d.addJitter(2 * d.config.Interval))
		}
	}
	d.writer.dirty = true
}

func (d *Detector) handleAnsweredRound(now time.Time, a attempt) {
	l := a.link
	if !l.answer.Throttled && !d.isThrottled(now) {
		l.quality.add(&d.config, a.index, l.misses, now.Sub(a.sent))
	}
	l.tcp.handleUDPAnswer(a.sent)
	if l.misses > 0 && l.isolatedMisses > 1 { // one such round could be the end of this prober's own outage
		l.adaptiveThreshold.addCredit(now, &d.config, l.misses)
	}
	l.machine.Apply(now, membership.Signal{Good: true})
	if l.hits++; l.hits == 1 && l.role != check {
		d.scheduleResend(now)
	}
	l.probed, l.misses, l.clean, l.relay = true, 0, false, relayState{}
	l.answered, l.acknowledged = a.sent, a.challenge.Verification
	d.deletePending(l, laneRelay)

	l.small.sent, l.small.next = 0, d.nextCycle
	if l.acknowledged != l.target.Verification {
		l.small.next = now
	}
	if l.large.next.IsZero() {
		d.scheduleFirstPaddedRound(now, l)
	}
	if l.large.next.Before(now) { // padded rounds rested during a silence
		l.large = round{next: now}
	}
}
