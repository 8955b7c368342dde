package detector

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// summary is the part of a report that is worth a write when it changes.
type summary struct {
	status                      membership.Status
	relayed, largeLost, inbound bool
	apiDisconnected, failing    bool
	// settled is true once the streak has met its threshold.
	settled                bool
	acknowledged, provenIn membership.VerificationNonce
	backendRev             int
	tcp                    membership.TCPResult
	connectionsFail        bool
	// selfCheckFailures are the target's own. Its first pass waits for the next refresh.
	selfCheckFailures membership.SelfChecks
}

func (s summary) isFailureReport() bool { return s.status.Against() && s.settled && !s.relayed }

// The store and the neighbours are told apart, so that neither waits for the other.
const (
	toStore = iota
	toPeers
)

// sent is the last report that went one way.
type sent struct {
	summary
	at      time.Time
	refresh bool
}

// isRoutine reports whether s only confirms that all is well: a first good report, or a refresh.
func (last *sent) isRoutine(s summary) bool {
	return s.status.For() && !s.largeLost && s.acknowledged == last.acknowledged && (last.at.IsZero() || s == last.summary)
}

func (d *Detector) summarize(now time.Time, l *link) summary {
	s := summary{status: l.status(), relayed: l.relayed(), acknowledged: l.acknowledged, backendRev: l.backendRev}
	s.largeLost = s.status.For() && l.padding.lost
	s.connectionsFail = d.doNewConnectionsFail(now, l)
	s.selfCheckFailures = l.answer.SelfChecks.GetFailures()
	if l.alive() {
		s.settled, s.provenIn = l.streak() >= d.config.Hysteresis.Promote, l.answer.Challenge.Verification
	} else {
		s.settled = l.streak() >= d.config.Hysteresis.Demote
	}
	if s.status.Against() {
		n := d.neighbours.findByName(l.target.Name)
		s.inbound = n.hasReceivedSince(l.silentSince.Add(d.config.RoundLength())) && n.hasReceivedSince(now.Add(-2*d.config.getMaxPacketGap()))
	}
	if l.misses > 0 && !s.relayed {
		s.tcp = d.getTCPResult(l)
	}
	return s
}

// due reports whether s differs from last in a way that needs a report. One miss or a longer streak does not.
func (l *link) due(last *sent, s summary) bool {
	if !l.mustAcknowledge(s) {
		s.acknowledged, s.provenIn = last.acknowledged, last.provenIn
	}
	switch {
	case !l.probed || l.padding.unverified && s.status.For():
		return false
	case s.acknowledged != last.acknowledged:
		return true
	case s.status == membership.StatusSuspect:
		return false
	case !s.settled && last.status == "" && l.machine.State() == membership.Active:
		return false
	case !s.settled && !s.relayed && last.isFailureReport() && s.status.Against(): // after a stall, it is only counting again
		return false
	}
	return last.refresh || s != last.summary
}

func (d *Detector) newReport(now time.Time, l *link, s summary) wire.Report {
	d.writer.sequence++
	r := wire.Report{
		Observer: d.self.ID, Target: l.target.ID,
		Sequence: d.writer.sequence, Time: d.nextStamp(now), Nonce: membership.Nonce(d.self.Rand.Uint64()),
		Status: s.status, Route: membership.RouteDirect, Streak: int32(min(l.streak(), 1<<30)),
		Latency: l.quality.rtt, Loss: int32(l.quality.loss()),
		LargeLost: s.largeLost, Inbound: s.inbound, Clean: l.clean && !s.relayed,
		Window:       d.config.getFailureWindow(l.adaptiveThreshold.rounds(now, &d.config)),
		Verification: s.acknowledged, Proof: slices.Clone(l.proof), TCP: s.tcp, ConnectionsFail: s.connectionsFail && s.status.For(),
	}
	if e := d.table.byName[l.target.Name]; e.announcement != nil {
		r.Announcement, r.Route = e.announcement, e.route
	}
	if s.relayed {
		r.Route = membership.RouteRelay
	}
	return r
}

// heartbeatSummary is the part of a heartbeat that is worth a write when it changes.
type heartbeatSummary struct {
	verification membership.VerificationNonce
	// The rest is set only while no target answers: nobody else can then speak for this peer.
	alone, receivesChallenges bool
	backendRev                int
}

func (d *Detector) summarizeHeartbeat(now time.Time) heartbeatSummary {
	p := heartbeatSummary{verification: d.ownNonce}
	if !slices.ContainsFunc(d.assignedLinks(), func(l *link) bool { return !l.status().Against() || l.relayed() }) {
		p.alone, p.receivesChallenges, p.backendRev = true, d.receivesChallenges(now), d.backendRev
	}
	return p
}

func (d *Detector) receivesChallenges(now time.Time) bool {
	return slices.ContainsFunc(d.assignment.Witnesses, func(w wire.Contact) bool {
		return d.neighbours.findByName(w.Name).hasReceivedSince(now.Add(-d.config.getMaxPacketGap()))
	})
}

func (d *Detector) newHeartbeat(now time.Time) wire.Heartbeat {
	return wire.Heartbeat{
		Peer: d.self.ID, Time: d.nextStamp(now), Verification: d.ownNonce,
		ReceivesChallenges: d.receivesChallenges(now), Backend: d.backend, SelfChecks: d.selfChecks,
	}
}
