package evaluator

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// maxProxiedAge is the oldest that a proxy write may be, so that its writer cannot store it at a time of its choosing.
const maxProxiedAge = 10 * time.Second

func (e *Evaluator) handleReportStored(event ReportStored) Result {
	report, err := wire.Peek[wire.Report](event.Signed)
	if err != nil {
		return Result{Rejection: membership.Reject(membership.Malformed, "report: cannot be decoded")}
	}
	observer, target := e.byName[report.Observer.Name], e.byName[report.Target.Name]
	if observer == nil || target == nil {
		return Result{Rejection: membership.Reject(membership.UnknownPeer, "report: its observer or its target is not a Peer")}
	}
	if event.Restored { // it precedes the first evaluation
		e.assignWitnesses()
	}
	l := target.findLinkFrom(observer)
	if l == nil {
		return Result{Rejection: membership.Reject(membership.NotAWitness, "observer: %s is not assigned to %s", observer.Name, target.Name)}
	}
	if target.external && report.Target.Epoch > target.Epoch {
		// An external peer cannot write, so its witnesses forward the announcement that it signed.
		if announcement, rejection := wire.OpenAnnouncement(e.Verify, target.Contact, report.Announcement); rejection == nil {
			e.startEpoch(target, announcement)
		}
	}
	evidence, rejection := wire.Authenticate(e.Verify, event.Signed, report, observer.Contact, target.Contact)
	if rejection != nil {
		return Result{Rejection: rejection}
	}
	result := e.checkReplay(observer, report.Claim(event.ChainDepth), event)
	if result.Rejection == nil {
		e.recordReport(l, &evidence, event)
	}
	return result
}

func (e *Evaluator) checkReplay(observer *peer, claim membership.Claim, event ReportStored) Result {
	session := &observer.session
	guard := session.replayGuards[claim.Target]
	if guard == nil {
		guard = &membership.ReplayGuard{}
		session.replayGuards[claim.Target] = guard
	}
	guard.Raise(event.HighWater)
	replacesRival, rejection := guard.Admit(claim, func(stamp membership.Stamp) *membership.Rejection {
		switch {
		case event.Restored:
			return nil
		case event.ChainDepth > 0:
			return session.clock.Check(e.actualNow, stamp, maxProxiedAge)
		}
		return session.clock.Observe(e.actualNow, stamp, e.config.Scoring.TTL)
	})
	return Result{Rejection: rejection, Conflict: replacesRival || rejection != nil && rejection.Fault == membership.Conflict}
}

func (e *Evaluator) recordReport(l *link, report *wire.Evidence, event ReportStored) {
	report.Proof, report.Announcement = nil, nil // both have been decoded
	if !e.isRefresh(l, report) {
		e.dirty = true
	}
	if l.report == nil || l.report.TCP != report.TCP {
		l.tcpChangedAt = e.now
	}
	e.recordRefusal(l, report.TCP, event.Restored)
	l.report = report
	l.receivedAt = e.now
	l.proxied = event.ChainDepth > 0
	l.sinceRestore = !event.Restored && l.observer.session.clock.Age(e.actualNow, report.Time) <= e.clock.GetUptime(e.actualNow)
	if report.Answer != nil {
		e.recordBackend(l.target, report.Answer.Time, report.Answer.Backend)
	}
	if report.Answer != nil && !report.Answer.Throttled { // a throttled prober's checks time out by themselves
		e.recordSelfChecks(l.target, report.Answer.Time, report.Answer.SelfChecks)
	}
	if !l.proxied {
		e.recordWrite(l.observer, report.Time, event.Restored)
		if report.Verification == l.target.verification.Nonce() {
			l.target.verification.Acknowledge(e.now, l.observer.Name, l.delivery.At, &e.acknowledgements)
		}
	}
	if v := e.config.getVote(report); v != noVote && v != l.lastVote.vote {
		l.lastVote = castVote{vote: v, position: report.Claim(0).Position, castAt: e.now, restored: event.Restored}
		if v.isBrokenLink() {
			e.handleNewFailure(l)
		}
	}
}

// isRefresh reports whether a report only keeps the previous one from ageing, and so needs no evaluation.
func (e *Evaluator) isRefresh(l *link, report *wire.Evidence) bool {
	previous := l.report
	threshold := int32(max(e.config.Hysteresis.Demote, e.config.Hysteresis.Promote))
	return e.isValid(l) && l.target.isActive() && e.config.getVote(previous) == e.config.getVote(report) && previous.Streak >= threshold &&
		previous.Status == report.Status && previous.Verification == report.Verification && previous.Inbound == report.Inbound && previous.TCP == report.TCP &&
		previous.ConnectionsFail == report.ConnectionsFail
}

func (e *Evaluator) handleHeartbeatStored(event HeartbeatStored) Result {
	p := e.byName[event.Name]
	if p == nil {
		return rejectUnknownPeer(event.Name)
	}
	heartbeat, err := wire.Open[wire.Heartbeat](e.Verify, p.Key, event.Signed)
	if err != nil {
		return Result{Rejection: membership.Reject(membership.BadSignature, "heartbeat: not signed by %s", p.Name)}
	}
	if rejection := wire.CheckID("heartbeat", heartbeat.Peer, p.ID); rejection != nil {
		return Result{Rejection: rejection}
	}
	if heartbeat.Time <= p.session.heartbeat.Time {
		return Result{Rejection: membership.Reject(membership.Replayed, "heartbeat: not newer than the last")}
	}
	if !event.Restored {
		if rejection := p.session.clock.Observe(e.actualNow, heartbeat.Time, e.config.Scoring.TTL); rejection != nil {
			return Result{Rejection: rejection}
		}
	}
	e.dirty = true
	p.session.heartbeat = heartbeat
	p.session.heartbeatAt = e.now
	e.recordWrite(p, heartbeat.Time, event.Restored)
	e.recordBackend(p, heartbeat.Time, heartbeat.Backend.Bounded())
	if len(p.in) == 0 { // a heartbeat does not say whether the prober is throttled
		e.recordSelfChecks(p, heartbeat.Time, heartbeat.SelfChecks)
	}
	if heartbeat.Verification == p.verification.Nonce() {
		p.verification.AcknowledgeAsSuspect(e.now, p.Name, &e.acknowledgements)
	}
	return Result{}
}

// recordWrite handles a report or a heartbeat that p stored itself.
func (e *Evaluator) recordWrite(p *peer, stamp membership.Stamp, restored bool) {
	p.session.hasWritten = true
	if restored {
		return
	}
	if !p.isReporting() {
		e.dirty = true
	}
	p.reporter.RecordWrite(e.now)
	p.writeDelays.RecordWrite(e.now, stamp, p.session.clock.Age(e.actualNow, stamp))
}

// recordBackend keeps the newest backend that p signed. A new prober
// reports Unknown until its checks have run, which must not clear a label.
func (e *Evaluator) recordBackend(p *peer, stamp membership.Stamp, backend membership.Backend) {
	if backend.State == "" {
		backend.State = membership.BackendUnknown
	}
	starting := backend.State == membership.BackendUnknown && e.now.Sub(p.session.startedAt) < e.config.ProberGrace
	if stamp <= p.session.backendStamp || starting {
		return
	}
	if !backend.Equal(p.backend) {
		e.dirty = true
	}
	p.backend = backend
	p.session.backendStamp = stamp
}

// recordSelfChecks keeps the newest results that p signed. As with the backend, a new prober has Config.ProberGrace to get its own.
func (e *Evaluator) recordSelfChecks(p *peer, stamp membership.Stamp, checks membership.SelfChecks) {
	if stamp <= p.session.selfCheckStamp {
		return
	}
	merge := func(reported, known membership.CheckResult) membership.CheckResult {
		switch {
		case reported == membership.CheckPassed || reported == membership.CheckFailed:
			return reported
		case e.now.Sub(p.session.startedAt) < e.config.ProberGrace:
			return known
		}
		return membership.CheckUnknown
	}
	checks = membership.SelfChecks{ClusterIP: merge(checks.ClusterIP, p.selfChecks.ClusterIP), DNS: merge(checks.DNS, p.selfChecks.DNS)}
	e.dirty = e.dirty || checks != p.selfChecks
	p.selfChecks = checks
	p.session.selfCheckStamp = stamp
}
