package evaluator

import (
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// pathCheck tests a path that workloads use and the UDP probes do not. A failure demotes a peer that still answers.
type pathCheck struct {
	reason    v1alpha1.Reason
	getResult func(e *Evaluator, p *peer) membership.CheckResult
	// getDelay returns how long a failure must last, so that one on every node has been reported by most.
	getDelay func(c *Config) time.Duration
}

const pathCheckCount = 2

// pathChecks is in order of precedence.
var pathChecks = [pathCheckCount]pathCheck{
	{v1alpha1.ReasonNewConnectionsFail, (*Evaluator).getConnectionResult, func(c *Config) time.Duration { return c.Settle / 2 }},
	{v1alpha1.ReasonClusterIPsUnreachable, (*Evaluator).getClusterIPResult, func(c *Config) time.Duration { return 2 * c.Settle }},
}

// pathState has one entry for each of pathChecks. It runs while that check fails for the peer, and not for most others.
type pathState [pathCheckCount]timing.ConditionTimer

// getConnectionResult keeps a failure without a quorum, while most of the witnesses that reach p still report it.
func (e *Evaluator) getConnectionResult(p *peer) membership.CheckResult {
	count := p.votes.connectionFailureCount
	if 2*count > p.votes.successCount && (count >= e.config.Quorum || p.pathFault == v1alpha1.ReasonNewConnectionsFail) {
		return membership.CheckFailed
	}
	return membership.CheckPassed
}

// getClusterIPResult ignores a pod that is ending, because the check connects to that pod through its Service.
func (e *Evaluator) getClusterIPResult(p *peer) membership.CheckResult {
	if p.pod.reported != PodRunning {
		return membership.CheckUnknown
	}
	return p.selfChecks.ClusterIP
}

// analyzePaths counts a check against nobody while it fails for most peers, and for Config.ProberGrace more, because they recover one by one.
func (e *Evaluator) analyzePaths() {
	for i, check := range pathChecks {
		countResults := func(result membership.CheckResult) int {
			return countFunc(e.peers, func(p *peer) bool {
				return p.isMember() && (p.isActive() || p.pathFault != "") && check.getResult(e, p) == result
			})
		}
		if failedCount := countResults(membership.CheckFailed); failedCount > 0 && failedCount > countResults(membership.CheckPassed) {
			e.widespreadPathFailureAt[i] = e.now
		}
		exempt := e.now.Sub(e.widespreadPathFailureAt[i]) < e.config.ProberGrace
		for _, p := range e.peers {
			p.paths[i].Update(e.now, !exempt && p.isMember() && p.votes.successCount > 0 && check.getResult(e, p) == membership.CheckFailed)
		}
	}
}

// decidePathFault returns the reason of the check that holds the peer in SUSPECT, or "" if none does.
func (f *facts) decidePathFault() v1alpha1.Reason {
	switch {
	case f.proberFault != "":
		return ""
	case f.votes.successCount == 0 && !f.outsideMajority.HasElapsed(f.now, f.config.Settle): // its silence may be that of every link
		return f.pathFault
	}
	for i, check := range pathChecks {
		if f.paths[i].HasElapsed(f.now, check.getDelay(f.config)) || f.paths[i].IsActive() && f.pathFault == check.reason {
			return check.reason
		}
	}
	return ""
}

func (e *Evaluator) applyPathFault(p *peer) {
	if p.pathFault == "" && p.paths == (pathState{}) {
		return
	}
	if p.pathFault = e.getFacts(p).decidePathFault(); p.pathFault == "" {
		return
	}
	if p.isActive() {
		e.demote(p)
		p.failingSince = e.now
	}
	p.machine.ClearSilence(e.now)
}

func (e *Evaluator) areConnectionFailuresCurrent(p *peer) bool {
	return countFunc(p.in, func(l *link) bool { return l.reportsConnectionFailure() && e.isCurrent(l) }) >= e.config.Quorum
}

func (l *link) reportsConnectionFailure() bool {
	return l.vote == voteDirect && l.report.ConnectionsFail
}
