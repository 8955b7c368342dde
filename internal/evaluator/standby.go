package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
)

// standbyState belongs to an evaluator that runs while another manager leads. It evaluates as a new
// leader would whose writes are all delayed, so that it can act on the reports that it has received once it leads.
type standbyState struct {
	active bool
	// stale is true once the leader has stored a status or a round, which this evaluator's decisions do not reflect.
	stale bool
}

// NewStandby returns an evaluator whose Ready returns no write before LeadershipAcquired.
func NewStandby(now time.Time, config Config, dependencies Dependencies) *Evaluator {
	e := New(now, config, dependencies)
	e.standby.active = true
	return e
}

// IsStale reports whether a standby has missed a decision of the leader. It must then be replaced before it leads.
func (e *Evaluator) IsStale() bool { return e.standby.stale }

// HasDiverged reports whether a standby is stale, or has made a decision that the leader has not stored.
func (e *Evaluator) HasDiverged() bool {
	return e.standby.stale || e.standby.active && slices.ContainsFunc(e.peers, func(p *peer) bool {
		return p.status.changesState() || p.verification.IsOpen() || !p.status.computed.Assignment.Equal(p.status.stored.Assignment)
	})
}

func (s *standbyState) recordLeaderWrite() { s.stale = s.active }

// handleLeadershipAcquired keeps only the changes of state that the present reports support.
func (e *Evaluator) handleLeadershipAcquired() {
	e.standby = standbyState{}
	e.dirty = true
	e.writes.queued = nil
	for _, p := range e.peers {
		if p.status.changesState() && !e.getFacts(p).isNodeFaultCurrent() {
			e.restorePeer(p)
			continue
		}
		// Neither a new dead hold nor a verification may include the wait for the Lease.
		if snapshot := p.machine.GetSnapshot(e.now); snapshot.IsSilent && !p.status.stored.IsSilent {
			snapshot.SilentFor = 0
			p.machine.Restore(e.now, snapshot)
		}
		if p.verification.IsOpen() {
			e.openVerification(p, verification.Full)
		}
	}
}

// isNodeFailing is a standby's test of the leader's node. It needs no verification, which a standby cannot publish.
// A failure report does not count if p has lost that witness too, because either end may then be at fault.
func (e *Evaluator) isNodeFailing(p *peer) bool {
	if p.hasNodeFault() {
		return true
	}
	failureCount := countFunc(p.in, func(l *link) bool {
		reverse := l.observer.findLinkFrom(p)
		return l.vote == voteNoAnswer && l.observer.isUsableWitness() && (reverse == nil || reverse.vote != voteNoAnswer)
	})
	witnessCount := countFunc(p.in, func(l *link) bool { return l.observer.isUsableWitness() })
	return failureCount >= max(min(e.config.Quorum, witnessCount), 1) && !e.diagnose(p).IsProberFault()
}
