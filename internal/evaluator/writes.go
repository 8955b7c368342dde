package evaluator

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// maxStatusWrites bounds the status writes in flight, so that a later and more urgent one does not wait behind many.
const maxStatusWrites = 16

// Write is a *StatusWrite or a *RoundWrite.
type Write interface {
	finish(e *Evaluator, stored bool)
}

// StatusWrite is a peer's new status. Each peer has at most one in flight.
type StatusWrite struct {
	Name   membership.Name
	Status Status
	peer   *peer
}

// RoundWrite is the new verification round. At most one is in flight.
type RoundWrite struct{ Round wire.Round }

// Advance acknowledges a write that Ready returned. Only a stored write is committed: after an
// outage the evaluator returns to what was stored. After a failure, Ready returns what is true by then.
func (e *Evaluator) Advance(now time.Time, write Write, stored bool) {
	e.setTime(now)
	e.dirty = true
	write.finish(e, stored)
}

func (w *StatusWrite) finish(e *Evaluator, stored bool) {
	e.writes.inFlightCount--
	w.peer.status.inFlight = false
	switch {
	case e.byName[w.Name] != w.peer:
	case stored:
		e.setStoredStatus(w.peer, w.Status)
	default:
		w.peer.status.due = true
	}
}

func (w *RoundWrite) finish(e *Evaluator, stored bool) {
	e.round.FinishWrite(stored)
	if stored {
		e.setStoredRound(w.Round)
	}
}

type statusRecord struct {
	// computed is the result of the last evaluation, and stored what the API server holds.
	computed, stored Status
	// due is true if the next write needs no budget, and happens even if computed equals stored.
	due      bool
	inFlight bool
	// reverted is true from a restore that discarded a change of state until the next write starts. That change may still be stored.
	reverted bool
}

type writeQueue struct {
	queued                       []queuedStatus
	inFlightCount, deferredCount int
	// nextIndex is the peer that gets the budget first, so that none waits for ever.
	nextIndex int
	buffer    []wire.Contact
}

type queuedStatus struct {
	peer     *peer
	priority priority
}

func (e *Evaluator) handleStatusInvalidated(event StatusInvalidated) {
	if p := e.byName[event.Name]; p != nil {
		p.status.due = true
		e.dirty = true
	}
}

func (e *Evaluator) setStoredStatus(p *peer, stored Status) {
	stateChanged := stored.State != p.status.stored.State
	if !stored.Equal(&p.status.stored) {
		e.dirty = true
	}
	p.status.stored = stored
	if stateChanged && p.status.reverted {
		e.restorePeer(p)
	}
	if stored.Assignment.Accepted == p.Epoch {
		p.reporter.RecordAcceptance(e.now)
	}
	e.recordDeliveries(p)
}

type priority int

const (
	// priorityDeferrable is a change that only people read. It waits for the write budget.
	priorityDeferrable priority = iota
	// priorityNormal changes a Node, reports that most probers are down, ends an alert on broken links, or could mislead a new leader if it were not stored.
	priorityNormal
	// priorityAssignment changes what a prober must do.
	priorityAssignment
	priorityTransition
)

func (e *Evaluator) getWritePriority(p *peer) priority {
	computed, stored := &p.status.computed, &p.status.stored
	assignment := computed.Assignment
	if e.receivesRound(p) || p.external { // no prober needs the nonce from this status
		assignment.Verification = stored.Assignment.Verification
	}
	switch {
	case computed.State != stored.State:
		return priorityTransition
	case !assignment.Equal(stored.Assignment):
		return priorityAssignment
	case computed.Key != stored.Key || computed.IsSilent != stored.IsSilent || computed.SilentFor < stored.SilentFor || computed.WriteDelay > stored.WriteDelay,
		computed.IsReady() != stored.IsReady() || computed.Degraded != stored.Degraded || computed.Backend.State != stored.Backend.State,
		computed.Reason != stored.Reason && (!p.isActive() || computed.Reason == v1alpha1.ReasonMostProbersDown),
		computed.Links.Reason == v1alpha1.ReasonLinksWork && stored.Links.Reason != v1alpha1.ReasonLinksWork:
		return priorityNormal
	}
	return priorityDeferrable
}

// queueStatuses computes every status, and queues those that must be written or that the budget admits.
func (e *Evaluator) queueStatuses() {
	q := &e.writes
	q.queued, q.deferredCount = q.queued[:0], 0
	firstIndex := q.nextIndex
	for offset := range e.peers {
		p := e.peers[(firstIndex+offset)%len(e.peers)]
		e.updateComputedStatus(p)
		if p.status.inFlight || !p.status.due && p.status.computed.Equal(&p.status.stored) {
			continue
		}
		priority := e.getWritePriority(p)
		if priority == priorityDeferrable && !p.status.due {
			if p.status.due = e.Budget.TryAcquire(e.actualNow, flowcontrol.SingleWrite); !p.status.due {
				q.deferredCount++
				continue
			}
			q.nextIndex = p.index + 1
		}
		q.queued = append(q.queued, queuedStatus{p, priority})
	}
	slices.SortStableFunc(q.queued, func(a, b queuedStatus) int { return cmp.Compare(b.priority, a.priority) })
}

func (e *Evaluator) updateComputedStatus(p *peer) {
	var status Status
	status, e.writes.buffer = e.buildStatus(p, e.writes.buffer)
	if !status.Equal(&p.status.computed) {
		status.Assignment.Targets = slices.Clone(status.Assignment.Targets)
		status.Assignment.Witnesses = slices.Clone(status.Assignment.Witnesses)
		p.status.computed = status
	}
}

func (e *Evaluator) startWrites() (writes []Write) {
	if e.isRoundDue() {
		writes = append(writes, &RoundWrite{e.startRoundWrite()})
	}
	q := &e.writes
	for ; len(q.queued) > 0 && q.inFlightCount < maxStatusWrites; q.queued = q.queued[1:] {
		p := q.queued[0].peer
		// While the clock is paused, the fault behind a change of state may have healed unobserved.
		if e.byName[p.Name] != p || e.clock.IsPaused(e.actualNow) && p.status.changesState() {
			continue
		}
		p.status.due, p.status.reverted = false, false
		p.status.inFlight = true
		q.inFlightCount++
		writes = append(writes, &StatusWrite{Name: p.Name, Status: p.status.computed, peer: p})
	}
	return writes
}

func (r *statusRecord) changesState() bool {
	return r.stored.State != "" && (r.computed.State != r.stored.State || r.computed.HasNodeFault() != r.stored.HasNodeFault())
}
