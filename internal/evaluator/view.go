package evaluator

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// Evidence is what an action needs to know about a demoted peer beyond its stored status. It is zero for an ACTIVE peer.
type Evidence struct {
	// SilentFor is how long there has been no proof of life, without the time in which the API server could not be observed.
	SilentFor time.Duration
	// FailingFor is how long ago the first failure report of this incident arrived, or zero if that is unknown.
	FailingFor time.Duration
	// Current is true if the failure reports are against the node itself, are not overdue, and were made
	// since the evaluator started or last lost contact with the API server. That permits a reversible action.
	Current bool
	// Conclusive also requires that the peer is outside the majority component. That permits an eviction.
	Conclusive bool
}

// View is the evaluator's state at the end of one call of Ready. It is immutable, so any goroutine can read it.
// It stops reporting current evidence by itself if no newer View confirms contact with the API server.
type View struct {
	clock    timing.PausableClock
	evidence map[membership.Name]nodeEvidence
}

type nodeEvidence struct {
	silentSince, failingSince time.Time
	current, outsideMajority  bool
	// failing is the only field that a standby sets.
	failing bool
}

// GetEvidence returns the evidence against a peer at the actual time now.
func (v *View) GetEvidence(now time.Time, name membership.Name) Evidence {
	stored, observedNow := v.evidence[name], v.clock.Read(now)
	getAge := func(start time.Time) time.Duration {
		if start.IsZero() {
			return 0
		}
		return observedNow.Sub(start)
	}
	current := stored.current && !v.clock.IsPaused(now)
	return Evidence{SilentFor: getAge(stored.silentSince), FailingFor: getAge(stored.failingSince), Current: current, Conclusive: current && stored.outsideMajority}
}

// IsNodeFailing reports whether a standby has reports from a quorum that has lost the node.
func (v *View) IsNodeFailing(now time.Time, name membership.Name) bool {
	return v.evidence[name].failing && !v.clock.IsPaused(now)
}

// GetObservedTime reads the clock that is paused while the API server cannot be observed.
func (v *View) GetObservedTime(now time.Time) time.Time { return v.clock.Read(now) }

// updateEvidence builds a new map, because earlier Views share the old one.
func (e *Evaluator) updateEvidence() {
	e.evidence = map[membership.Name]nodeEvidence{}
	for _, p := range e.peers {
		if e.standby.active && e.isNodeFailing(p) {
			e.evidence[p.Name] = nodeEvidence{failing: true}
		}
		if p.isActive() || e.standby.active {
			continue
		}
		evidence := nodeEvidence{
			failingSince:    p.failingSince,
			current:         e.getFacts(p).isNodeFaultCurrent() && !p.isAwaitingKubelet(),
			outsideMajority: p.outsideMajority.IsActive(),
		}
		if snapshot := p.machine.GetSnapshot(e.now); snapshot.IsSilent {
			evidence.silentSince = e.now.Add(-snapshot.SilentFor)
		}
		e.evidence[p.Name] = evidence
	}
}
