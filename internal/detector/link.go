package detector

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// link is what this prober knows of one target under one epoch.
type link struct {
	target wire.Contact
	role   role
	// renewOnly is true if the target's latest verification needs no new failure report.
	renewOnly bool
	machine   membership.Machine

	small, large round
	// probed is false until a round has ended since the start or the last stall.
	probed bool
	// hits counts good rounds since the last failure report, and misses failed rounds in a row.
	hits, misses int
	// isolatedMisses counts the misses by whose end others had been heard.
	isolatedMisses int
	// silentSince is when the first of the missed rounds began.
	silentSince time.Time
	// answered is when the latest answered challenge was sent.
	answered time.Time
	// unsendable is true if the last challenge could not leave this machine.
	unsendable bool
	clean      bool
	// acknowledged is the verification that the last finished round was made under.
	acknowledged membership.VerificationNonce

	proof      wire.Signed
	answer     wire.Answer
	provenAt   time.Time
	backendRev int

	relay             relayState
	padding           paddingState
	tcp               tcpCheck
	connections       connectionCheck
	quality           quality
	adaptiveThreshold adaptiveThreshold

	// sent is indexed by toStore and toPeers.
	sent [2]sent
}

func (d *Detector) newLink(now time.Time, target wire.Contact) *link {
	return &link{
		target:  target,
		machine: membership.NewMachine(d.config.Hysteresis),
		small:   round{next: now},
		tcp:     tcpCheck{address: target.Endpoint.Addr()},
		quality: quality{lost: make([]int, d.config.LossWindow)},
	}
}

// status is the link's vote. One miss on an ACTIVE link is not yet a vote.
func (l *link) status() membership.Status {
	switch {
	case !l.probed:
		return membership.StatusUnknown
	case l.misses == 0 && (l.quality.degraded() || l.padding.lost):
		return membership.StatusDegraded
	case l.misses == 0:
		return membership.StatusReachable
	case l.machine.State() == membership.Active:
		return membership.StatusSuspect
	case l.unsendable:
		return membership.StatusUnreachable
	default:
		return membership.StatusTimeout
	}
}

// relayed reports whether the target is alive behind a broken link.
func (l *link) relayed() bool { return l.status().Against() && l.relay.hits > 0 }

func (l *link) alive() bool { return l.status().For() || l.relayed() }

func (l *link) streak() int {
	switch {
	case l.relayed():
		return l.relay.hits
	case l.misses > 0:
		return l.misses
	default:
		return l.hits
	}
}

func (l *link) keepProof(now time.Time, proof wire.Signed, answer wire.Answer) {
	if !answer.Backend.Equal(l.answer.Backend) {
		l.backendRev++
	}
	l.proof, l.answer, l.provenAt = append(l.proof[:0], proof...), answer, now
}

// isClean reports whether the fault looks like the target's alone: every other
// target answered after this one fell silent, and is not failing now. Targets
// that had failed before then say nothing either way, and external peers say nothing about a Node.
func (d *Detector) isClean(failed *link) bool {
	for _, l := range d.assignedLinks() {
		if l.target.IsExternal() && !failed.target.IsExternal() {
			continue
		}
		failedEarlier := l.status().Against() && failed.silentSince.Sub(l.silentSince) > d.config.getFailureWindow(0)
		if l != failed && !failedEarlier && (l.misses > 0 || !l.answered.After(failed.silentSince)) {
			return false
		}
	}
	return true
}
