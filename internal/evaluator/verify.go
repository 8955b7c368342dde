package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// handleNewFailure runs when a link's vote changes to a broken link, and not when a report repeats that vote.
func (e *Evaluator) handleNewFailure(l *link) {
	p := l.target
	if p.isActive() && !slices.ContainsFunc(p.in, func(other *link) bool { return other != l && other.vote.isFailure() }) {
		p.failingSince = e.now
	}
	switch {
	case p.verification.IsOpen():
		if l.lastVote.vote == voteNoAnswer && l.hasCurrentProof() {
			p.verification.RequestRepeat()
		}
	case p.isActive() && !slices.ContainsFunc(p.in, func(other *link) bool { return other.lastVote.vote.isFailure() && !other.sinceRestore }):
		e.openVerification(p, verification.Reducible)
	case p.isActive() || !l.lastVote.restored && (p.votes.aliveCount > 0 || l.hasCurrentProof()):
		e.openVerification(p, verification.Full)
	}
}

func (e *Evaluator) openVerification(p *peer, scope verification.Scope) {
	e.dirty = true
	p.needsVerification = false
	p.verification.Open(e.now, membership.VerificationNonce(1+e.Rand.Int64N(membership.MaxExact)), scope)
	if p.external { // it reads nothing from the API server
		p.verification.Deliver(e.now)
	}
}

func (e *Evaluator) setStoredRound(round wire.Round) {
	e.dirty = true
	e.round.SetStored(round)
	for _, p := range e.peers {
		e.recordDeliveries(p)
	}
}

// recordDeliveries finds the nonces that p's prober can now read, in the stored round or in its stored
// status. A prober's time to acknowledge starts then.
func (e *Evaluator) recordDeliveries(p *peer) {
	assignment := &p.status.stored.Assignment
	canRead := func(suspect *peer, nonceInStatus membership.VerificationNonce) bool {
		nonce := suspect.verification.Nonce()
		return nonce == nonceInStatus || p.watchesRound && nonce == e.round.GetStoredNonce(suspect.Name)
	}
	if canRead(p, assignment.Verification) {
		p.verification.Deliver(e.now)
	}
	for _, l := range p.out {
		nonce := l.target.verification.Nonce()
		if l.delivery.Nonce != nonce && slices.ContainsFunc(assignment.Targets, func(c wire.Contact) bool { return c.ID == l.target.ID && canRead(l.target, c.Verification) }) {
			l.delivery = verification.Delivery{Nonce: nonce, At: e.now}
		}
	}
}

func (e *Evaluator) getTimeouts() verification.Timeouts {
	return verification.Timeouts{Base: e.config.VerificationTimeout, WriteDelay: e.flow.WriteDelay(), CoverDelivery: e.isFullMesh()}
}

func (e *Evaluator) describeWitnesses(p *peer) []verification.Witness {
	witnesses := make([]verification.Witness, len(p.in))
	for i, l := range p.in {
		witnesses[i] = e.describeWitness(l)
	}
	return witnesses
}

func (e *Evaluator) describeWitness(l *link) verification.Witness {
	return verification.Witness{
		Reporter: &l.observer.reporter, Delivery: l.delivery,
		ReportsFailure: l.lastVote.vote == voteNoAnswer, HasOldProof: l.hasOldProof(),
		IsSuspected: l.observer.votes.noAnswerCount >= e.config.Quorum,
	}
}

// receivesRound reports whether p's prober gets its nonces from the round. Any other gets them in its status.
func (e *Evaluator) receivesRound(p *peer) bool { return p.watchesRound && e.round.IsAvailable() }

// detectMissedRound finds the witnesses of p that cannot read the round, as when they lack the right to.
func (e *Evaluator) detectMissedRound(p *peer) {
	if p.verification.Nonce() == 0 {
		return
	}
	for _, l := range p.in {
		if l.report != nil && p.verification.IsMissedBy(e.describeWitness(l), l.report.Verification, e.getTimeouts()) {
			l.observer.watchesRound = false
		}
	}
}

func (e *Evaluator) getCloseTime(p *peer) (closeTime time.Time, known bool) {
	if !p.verification.IsOpen() {
		return time.Time{}, false
	}
	return p.verification.GetCloseTime(e.getTimeouts(), e.describeWitnesses(p))
}

// closeVerification closes p's verification if its time is up.
func (e *Evaluator) closeVerification(p *peer) {
	p.verification.AdoptAcknowledgement(&e.acknowledgements)
	if p.verification.NeedsFullScope(e.now, e.getTimeouts()) {
		e.openVerification(p, verification.Full)
	}
	if closeTime, known := e.getCloseTime(p); !known || e.now.Before(closeTime) {
		return
	}
	e.dirty = true // other verifications may have waited for this peer as a witness
	if repeat := p.verification.Close(e.now, e.getTimeouts(), &p.reporter, e.describeWitnesses(p)); repeat {
		e.openVerification(p, verification.Full)
	}
}

// getReportTimeout returns how long a prober may write nothing. A working one writes in each refresh period,
// but a saturated API server can refuse it repeatedly, so the timeout is then the lifetime of its reports.
func (e *Evaluator) getReportTimeout() time.Duration {
	timeout := e.config.ReportTimeout + e.flow.WriteDelay()
	if e.flow.WasSaturatedWithin(e.now, e.config.ReportTimeout) {
		return max(timeout, e.config.Scoring.TTL)
	}
	return timeout
}

func (e *Evaluator) hasExceededReportTimeout(p *peer) bool {
	return p.reporter.HasExceeded(e.now, e.getReportTimeout())
}

// isAcknowledgedByAll reports whether every reporting witness has acknowledged p's latest nonce.
func (p *peer) isAcknowledgedByAll() bool {
	return p.verification.IsAcknowledged() && !slices.ContainsFunc(p.in, func(l *link) bool {
		return l.observer.isReporting() && (l.report == nil || l.report.Verification != p.verification.Nonce())
	})
}

// isRoundDue reports whether the round must be written now.
func (e *Evaluator) isRoundDue() bool {
	next, idle := e.round.GetNextWriteTime()
	return idle && !e.now.Before(next) && slices.ContainsFunc(e.peers, func(p *peer) bool { return e.round.IsMissing(p.Name, &p.verification) })
}

// startRoundWrite also drops the nonce of each peer that has long been healthy, so that the round lists only recent suspects.
func (e *Evaluator) startRoundWrite() wire.Round {
	entries := make([]verification.Entry, len(e.peers))
	for i, p := range e.peers {
		healthy := p.proven && !slices.ContainsFunc(p.in, func(l *link) bool { return l.vote.isBrokenLink() })
		if healthy && !p.verification.IsOpen() && e.now.Sub(p.verification.OpenedAt()) >= e.config.Scoring.TTL {
			p.verification = verification.Verification{}
		}
		entries[i] = verification.Entry{Name: p.Name, Verification: &p.verification}
	}
	return e.round.StartWrite(e.now, entries, e.flow.IsOverloaded())
}
