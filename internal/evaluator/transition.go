package evaluator

import (
	"slices"

	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// updateState applies the rules of decision.go to one peer, in order. Each rule reads the facts as the previous one left them.
func (e *Evaluator) updateState(p *peer) {
	if p.isUnwatched() {
		p.proven, p.degraded = false, false
	}
	if p.Epoch == 0 || p.isUnwatched() {
		return
	}
	stateBefore := p.machine.State()
	p.timers.solo.Update(e.now, p.isSolo())
	if p.isActive() && p.votes.getFailureCount() > 0 {
		e.applyDemotion(p)
	}
	e.applyPathFault(p)
	if !p.proven {
		e.applyProof(p)
	}
	if p.isActive() {
		e.updateActivePeer(p)
	} else {
		e.updateDemotedPeer(p)
	}
	if p.votes.noAnswerCount > 0 && e.getFacts(p).needsProofRenewal() {
		e.openVerification(p, verification.Full)
	}
	if p.machine.State() != stateBefore {
		e.dirty = true // the rules for other peers depend on which are ACTIVE
	}
}

func (e *Evaluator) applyDemotion(p *peer) {
	switch f := e.getFacts(p); f.decideDemotion() {
	case stepVerify:
		p.verification.Invalidate()
		if !p.verification.IsOpen() {
			e.openVerification(p, verification.Full)
		}
	case stepTransition:
		e.demote(p)
		p.proberFault = f.getInitialProberFault()
		if p.votes.currentSuccessCount > 0 {
			// A new nonce keeps the witnesses that have yet to notice from promoting it with the proofs that they hold.
			e.openVerification(p, verification.Full)
			p.votes = e.countVotes(p)
		}
	}
}

func (e *Evaluator) demote(p *peer) {
	p.machine.Apply(e.now, membership.Signal{Streak: e.config.Hysteresis.Demote})
	p.proven, p.degraded = false, false
	p.timers.proofReceived.Reset()
}

func (e *Evaluator) applyProof(p *peer) {
	p.timers.proofReceived.Update(e.now, p.votes.currentSuccessCount > 0)
	streak, sufficient := e.getFacts(p).decideProof()
	switch {
	case p.isActive():
	case sufficient:
		p.machine.Apply(e.now, membership.Signal{Good: true, Streak: streak})
	case p.votes.currentAliveCount > 0:
		p.machine.Apply(e.now, membership.Signal{Good: true, Streak: p.getLongestAliveStreak(), Unproven: true})
	case p.votes.aliveCount == 0 && p.votes.missedCount > 0:
		p.machine.Apply(e.now, membership.Signal{Streak: 1})
	}
	p.proven = sufficient && p.isActive()
}

func (p *peer) getLongestAliveStreak() int {
	longest := 1
	for _, l := range p.in {
		if l.vote.isProofOfLife() && l.hasCurrentProof() {
			longest = max(longest, int(l.report.Streak))
		}
	}
	return longest
}

func (e *Evaluator) updateActivePeer(p *peer) {
	p.clearDemotion()
	if p.pod.state == PodMissing {
		p.proven = false
	}
	if p.votes.lossyCount < e.config.Quorum || 2*p.votes.lossyCount <= p.votes.majorityCount {
		p.timers.lossy.Reset()
		// A new epoch discards the reports, and their absence must not clear the condition.
		p.degraded = p.degraded && p.votes.successCount == 0 && !p.isSolo()
		return
	}
	p.timers.lossy.Update(e.now, e.areOtherLinksHealthy(p))
	p.degraded = p.degraded || p.timers.lossy.HasElapsed(e.now, e.config.DegradedAfter)
}

func (d *decision) clearDemotion() {
	d.proberFault, d.pathFault = "", ""
	d.needsVerification, d.answeredSinceDemotion = false, false
	d.timers.faultContradicted.Reset()
}

// areOtherLinksHealthy reports whether under a quarter of the links that do not touch p are lossy.
func (e *Evaluator) areOtherLinksHealthy(p *peer) bool {
	ownLinks := slices.Concat(p.in, p.out)
	directCount := e.graph.directLinkCount - countFunc(ownLinks, func(l *link) bool { return l.vote == voteDirect })
	lossyCount := e.graph.lossyLinkCount - countFunc(ownLinks, (*link).isLossy)
	return 4*lossyCount < directCount
}

func (e *Evaluator) updateDemotedPeer(p *peer) {
	if p.needsVerification && !p.external {
		e.verifyWithinBudget(p)
	}
	p.answeredSinceDemotion = e.getFacts(p).isAnswering()
	e.applyFaultChange(p)
	switch {
	case p.proberFault == "":
		e.applyExpiry(p)
	case e.isPodExempt(p):
		p.machine.RevokeDemotion(e.now)
		p.clearDemotion()
	default:
		p.machine.ClearSilence(e.now)
	}
}

func (e *Evaluator) applyFaultChange(p *peer) {
	p.timers.faultContradicted.Update(e.now, e.getFacts(p).isFaultContradicted())
	f := e.getFacts(p)
	switch next := f.decideFaultChange(); {
	case next == stepVerify:
		e.openVerification(p, verification.Full)
	case next == stepTransition && p.proberFault == "":
		p.proberFault = f.diagnosis
		p.timers.faultContradicted.Reset()
	case next == stepTransition:
		p.proberFault = ""
		p.failingSince = p.verification.OpenedAt()
		p.timers.faultContradicted.Reset()
	case p.proberFault != "" && f.diagnosis.IsProberFault():
		p.proberFault = f.diagnosis
	}
}

func (e *Evaluator) applyExpiry(p *peer) {
	switch e.getFacts(p).decideExpiry() {
	case stepVerify:
		e.openVerification(p, verification.Full)
	case stepVerifyWithinBudget:
		e.verifyWithinBudget(p)
	case stepTransition:
		p.machine.Expire(e.now)
	}
}

func (e *Evaluator) verifyWithinBudget(p *peer) {
	if e.Budget.TryAcquire(e.actualNow, flowcontrol.Verification) {
		e.openVerification(p, verification.Full)
	}
}
