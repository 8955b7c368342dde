package evaluator

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
)

// getTimerDeadline returns the actual time at which the next timer ends. Every peer is evaluated
// at least once in each ContactInterval, so only the timers that need more precision are listed.
func (e *Evaluator) getTimerDeadline() time.Time {
	deadline := e.actualNow.Add(timing.ContactInterval)
	if e.clock.IsPaused(e.actualNow) {
		return deadline
	}
	add := func(t time.Time, running bool) {
		if running && t.After(e.now) && e.clock.GetActualTime(t).Before(deadline) {
			deadline = e.clock.GetActualTime(t)
		}
	}
	addTimer := func(timer timing.ConditionTimer, duration time.Duration) {
		add(timer.Since().Add(duration), timer.IsActive())
	}
	settle := e.config.Settle
	add(e.round.GetNextWriteTime())
	addTimer(e.graph.noMajority, e.getSupplementalDelay())
	for _, l := range e.graph.recentFailures {
		add(l.lastVote.castAt.Add(settle), true)
	}
	for _, p := range e.peers {
		add(e.getCloseTime(p))
		add(p.machine.GetDeadHoldEnd())
		add(p.machine.DampedUntil())
		addTimer(p.outsideMajority, e.getSupplementalDelay())
		addTimer(p.outsideMajority, settle)
		addTimer(p.timers.proofReceived, settle)
		addTimer(p.timers.solo, e.config.VerificationTimeout)
		addTimer(p.timers.faultContradicted, settle)
		addTimer(p.pod.failed, settle)
		for i, check := range pathChecks {
			addTimer(p.paths[i], check.getDelay(&e.config))
		}
	}
	return deadline
}
