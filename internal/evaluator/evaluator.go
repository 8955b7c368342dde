// Package evaluator turns the graph of signed reports into a status for each peer, and assigns witnesses. It does no I/O
// and reads no clock. Its caller passes each event to Handle, performs the writes that Ready returns, and passes each outcome to Advance.
package evaluator

import (
	"math/rand/v2"
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// In a burst of events, evaluations are at least spacingPerPeer apart for each peer, up to maxSpacing. That holds them to about a fifth of a core.
const spacingPerPeer, maxSpacing = 100 * time.Microsecond, 100 * time.Millisecond

// Dependencies are what a test or a simulation replaces.
type Dependencies struct {
	Verify wire.Verifier
	// Rand makes the nonces, so outside tests it must be unpredictable.
	Rand *rand.Rand
	// Budget is shared with the other writers of the process.
	Budget *flowcontrol.Budget
}

// Evaluator is not safe for concurrent use.
type Evaluator struct {
	config Config
	Dependencies

	clock timing.PausableClock
	// now is the clock's time for the current call, and actualNow the caller's.
	now, actualNow time.Time

	// peers is sorted by name, so that a run can be reproduced.
	peers  []*peer
	byName map[membership.Name]*peer

	witnesses        witnessState
	graph            graphAnalysis
	flow             flowcontrol.Controller
	round            verification.Publisher
	acknowledgements verification.AcknowledgementLog
	writes           writeQueue
	standby          standbyState
	// lastLeaseRenewal is when any kubelet last renewed its Lease.
	lastLeaseRenewal time.Time
	// widespreadPathFailureAt holds when each of pathChecks last failed for most peers.
	widespreadPathFailureAt [pathCheckCount]time.Time

	// dirty is true if an event since the last evaluation could change a status.
	dirty bool
	// evaluatedAt and timerDeadline are actual times: of the last evaluation, and of the next if no event comes.
	evaluatedAt, timerDeadline time.Time
	changedPairs               []Pair
	evidence                   map[membership.Name]nodeEvidence
}

// New returns an evaluator with no peers.
func New(now time.Time, config Config, dependencies Dependencies) *Evaluator {
	return &Evaluator{
		config: config, Dependencies: dependencies,
		clock: timing.NewPausableClock(now), now: now, actualNow: now,
		byName: map[membership.Name]*peer{},
		flow:   flowcontrol.NewController(dependencies.Budget),
	}
}

// Ready is the work that the evaluator has for its caller.
type Ready struct {
	// Writes are in order of priority. The caller must pass each to Advance, whether or not it was stored.
	Writes []Write
	// ChangedPairs have a new Score, or are no longer assigned.
	ChangedPairs []Pair
	// Deadline is when Ready must be called again, unless Handle or Advance is called first.
	Deadline time.Time
	// Evaluated is true if this call evaluated every peer.
	Evaluated bool
	View      View
}

// Ready evaluates every peer if that is due, and returns the writes that can start now.
func (e *Evaluator) Ready(now time.Time) Ready {
	e.setTime(now)
	ready := Ready{Evaluated: !now.Before(e.getDeadline())}
	if ready.Evaluated {
		e.evaluate()
	}
	if !e.standby.active {
		ready.Writes = e.startWrites()
	}
	ready.ChangedPairs, e.changedPairs = e.changedPairs, nil
	ready.Deadline = e.getDeadline()
	ready.View = View{clock: e.clock, evidence: e.evidence}
	return ready
}

func (e *Evaluator) setTime(now time.Time) {
	e.actualNow = now
	e.now = e.clock.Advance(now)
}

func (e *Evaluator) getDeadline() time.Time {
	earliest := e.evaluatedAt.Add(min(time.Duration(len(e.peers)+1)*spacingPerPeer, maxSpacing))
	if e.dirty || e.timerDeadline.Before(earliest) {
		return earliest
	}
	return e.timerDeadline
}

// evaluate takes time linear in the number of links. docs/architecture.md describes its steps.
func (e *Evaluator) evaluate() {
	e.dirty = false
	e.evaluatedAt = e.actualNow

	e.updateFlowControl()
	for _, p := range e.peers {
		e.detectMissedRound(p)
		e.closeVerification(p)
		p.reporter.ApplyTimeout(e.now, e.getReportTimeout())
	}
	e.assignWitnesses()
	e.analyzeGraph()
	e.analyzePaths()
	for _, p := range e.peers {
		e.updateState(p)
	}
	e.updateSupplementalWitnesses()
	e.assignWitnesses()

	e.updateFlowControl() // the analysis has counted new suspects
	e.queueStatuses()
	e.updateScores()
	e.updateEvidence()
	e.timerDeadline = e.getTimerDeadline()
}

func (e *Evaluator) updateFlowControl() {
	var load flowcontrol.Load
	for _, p := range e.peers {
		load.AddPeer(e.now, &p.writeDelays, p.isReporting())
		if p.status.stored.State == membership.Active && (!p.isActive() || p.verification.IsOpen() && p.votes.getFailureCount() > 0) {
			load.SuspectCount++
		}
	}
	e.flow.Update(e.now, e.actualNow, load)
}

// FlowState is the state of flow control, for metrics and logs.
type FlowState struct {
	WriteDelay time.Duration
	Overloaded bool
	// DeferredCount is how many statuses wait for the write budget.
	DeferredCount int
}

// GetFlowState returns the state after the last evaluation.
func (e *Evaluator) GetFlowState() FlowState {
	return FlowState{WriteDelay: e.flow.WriteDelay(), Overloaded: e.flow.IsOverloaded(), DeferredCount: e.writes.deferredCount}
}
