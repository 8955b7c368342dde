package evaluator

import (
	"cmp"
	"slices"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// newPeer loads what an earlier leader observed, and then restores its decision.
func (e *Evaluator) newPeer(name membership.Name, uid membership.UID, stored Status) *peer {
	p := &peer{
		Name: name, UID: uid, objectUID: uid,
		Epoch: stored.Epoch, Endpoint: stored.Endpoint, Key: stored.Key,
		session: newSession(e.now),
		backend: stored.Backend, selfChecks: stored.SelfChecks,
		watched: len(stored.Assignment.Witnesses) > 0,
		machine: membership.NewMachine(e.config.Hysteresis),
		status:  statusRecord{stored: stored},
	}
	p.backend.State = cmp.Or(p.backend.State, membership.BackendUnknown)
	p.reporter = verification.NewReporter(e.now, stored.IsReporting || stored.State == "")
	for _, witness := range stored.Assignment.Witnesses {
		p.supplemental = append(p.supplemental, witness.Name) // the assignment drops those that it chooses anyway
	}
	if stored.State != "" {
		// If the status and the round disagree, either may be the later, so a new verification replaces both nonces.
		nonce := cmp.Or(e.round.GetStoredNonce(name), stored.Assignment.Verification)
		p.verification = verification.Restore(e.now, nonce, stored.VerificationOpen || nonce != stored.Assignment.Verification)
	}
	e.flow.InheritDelay(e.now, stored.WriteDelay)
	e.restoreMachine(p)
	e.restorePeer(p)
	return p
}

func (e *Evaluator) restoreAfterOutage() {
	e.evidence = nil
	e.round.ResetFailures()
	e.writes.queued = nil
	for _, p := range e.peers {
		e.restorePeer(p)
	}
}

// restorePeer serves both a new leader and the end of an outage. The peer returns to its stored status, and
// earlier reports permit no demotion or action until they are verified, because the fault may have healed meanwhile.
func (e *Evaluator) restorePeer(p *peer) {
	e.dirty = true
	stored := &p.status.stored
	if p.machine.State() != cmp.Or(stored.State, membership.Active) { // otherwise its timers are more precise than the stored ones
		e.restoreMachine(p)
		p.status.reverted = true
	}
	p.proven = stored.Proven
	p.degraded = stored.Degraded
	p.clearDemotion()
	p.paths = pathState{}
	switch {
	case p.isActive():
	case stored.Reason.IsProberFault():
		p.proberFault = stored.Reason
	case slices.ContainsFunc(pathChecks[:], func(check pathCheck) bool { return check.reason == stored.Reason }):
		p.pathFault = stored.Reason
		p.answeredSinceDemotion = true
	case stored.Reason == v1alpha1.ReasonRecovering:
		p.answeredSinceDemotion = true
	}
	p.needsVerification = !p.isActive()

	p.writeDelays.Interrupt()
	p.lease.renewedAt = e.now // the kubelet may have been unable to renew
	for _, l := range p.in {
		l.sinceRestore = false
		l.lastVote.restored = l.lastVote.restored || p.isActive()
	}
	if p.isActive() {
		p.outsideMajority.Reset()
		p.verification.Invalidate()
	}
	if p.verification.IsOpen() {
		e.openVerification(p, verification.Full)
	}
}

func (e *Evaluator) restoreMachine(p *peer) {
	snapshot := p.status.stored.Snapshot
	snapshot.State = cmp.Or(snapshot.State, membership.Active)
	// 0.1.0 stored no silence for an INACTIVE peer.
	if snapshot.State == membership.Inactive && !snapshot.IsSilent && p.status.stored.Reason.Permits(v1alpha1.ActionEvict) {
		snapshot.IsSilent = true
		snapshot.SilentFor = e.config.Hysteresis.DeadHold
	}
	p.machine.Restore(e.now, snapshot)
}
