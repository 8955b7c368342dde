package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
)

// facts is everything that the decision on one peer reads. It is a copy with no reference to
// the graph, so the functions in decision.go and reason.go cannot change the evaluator.
type facts struct {
	config     *Config
	now        time.Time
	writeDelay time.Duration

	// The peer's present state.
	decision
	external, unwatched, announced bool

	// Its votes.
	votes tally
	solo  bool
	// cleanFailure is true if most witnesses lost this peer and nothing else, and nobody lost another peer.
	cleanFailure bool
	// requiredFailureCount is how many failure reports from the majority component demote it.
	requiredFailureCount int
	// failuresCurrent is true if enough of those reports are fresh and postdate the last restore.
	failuresCurrent bool
	// proofFromLateWitness is true if a witness proved it under the latest nonce and then stopped reporting.
	proofFromLateWitness bool
	// proofStreaks holds, in descending order, the streaks of the current proofs in the majority component. It is empty for a proven peer.
	proofStreaks []int
	// sufficientConfidence is false for a proven peer, which needs none.
	sufficientConfidence bool
	diagnosis            v1alpha1.Reason
	paths                pathState
	// connectionFailuresCurrent is true if a quorum of the reports behind ReasonNewConnectionsFail are fresh and postdate the last restore.
	connectionFailuresCurrent bool

	// Its component.
	outsideMajority timing.ConditionTimer
	componentSize   int
	majorityExists  bool
	// inSplit is true if there has long been no majority component, and one of its own links is broken.
	inSplit bool

	// Its verification.
	verification      verification.Verification
	reporting         bool
	acknowledgedByAll bool
	// wroteHeartbeat is true if it reports and has written a heartbeat in this incident, and receivesChallenges is what that says.
	wroteHeartbeat, receivesChallenges bool

	// Its prober pod.
	pod       PodState
	podFailed timing.ConditionTimer
	podExempt bool
}

func (e *Evaluator) getFacts(p *peer) *facts {
	f := &facts{
		config: &e.config, now: e.now, writeDelay: e.flow.WriteDelay(),
		decision: p.decision, external: p.external, unwatched: p.isUnwatched(), announced: p.Epoch > 0,

		votes: p.votes, solo: p.isSolo(), diagnosis: e.diagnose(p),
		paths: p.paths, connectionFailuresCurrent: p.pathFault == v1alpha1.ReasonNewConnectionsFail && e.areConnectionFailuresCurrent(p),

		outsideMajority: p.outsideMajority, componentSize: e.graph.components.GetSize(p.component), majorityExists: e.graph.hasMajority(),
		inSplit: e.hasLongLackedMajority() && len(e.getReportedBrokenLinks(p)) > 0,

		verification: p.verification, reporting: p.isReporting(),
		wroteHeartbeat:     p.isReporting() && !p.session.heartbeatAt.IsZero() && !p.session.heartbeatAt.Before(p.failingSince),
		receivesChallenges: p.session.heartbeat.ReceivesChallenges,

		pod: p.pod.state, podFailed: p.pod.failed, podExempt: e.isPodExempt(p),
	}
	f.requiredFailureCount = e.getRequiredFailureCount(p)
	if p.votes.getFailureCount() > 0 {
		f.cleanFailure = p.isActive() && e.isCleanFailure(p)
		f.failuresCurrent = e.areFailuresCurrent(p)
		f.acknowledgedByAll = p.isAcknowledgedByAll()
		f.proofFromLateWitness = slices.ContainsFunc(p.in, func(l *link) bool {
			return !l.observer.isReporting() && !l.proxied && l.hasCurrentProof() && l.report.Alive()
		})
	}
	if !p.proven {
		f.proofStreaks = e.getProofStreaks(p)
		f.sufficientConfidence = e.config.Scoring.Sufficient(e.getBestFactors(p))
	}
	return f
}

func (e *Evaluator) getProofStreaks(p *peer) (streaks []int) {
	for _, l := range p.in {
		if l.vote.isSuccess() && l.hasCurrentProof() && e.graph.isInMajority(l.observer) {
			streaks = append(streaks, max(int(l.report.Streak), 1))
		}
	}
	slices.Sort(streaks)
	slices.Reverse(streaks)
	return streaks
}

func (e *Evaluator) isCleanFailure(p *peer) bool {
	// While a split heals, its reports are withdrawn one by one, and the last ones can look like the failure of one peer.
	if p.votes.noAnswerCount < e.config.Quorum || e.now.Sub(e.graph.lackedMajorityAt) < e.config.Settle {
		return false
	}
	cleanCount := 0
	for _, l := range e.graph.recentFailures {
		switch {
		case l.observer == p || !p.isComparableTo(l.target):
		case l.target != p:
			return false
		case l.vote == voteNoAnswer && l.report.Clean && !l.lastVote.restored && !l.hasObserverLostAnother():
			cleanCount++
		}
	}
	witnessCount := countFunc(p.in, func(l *link) bool { return !l.observer.hasNodeFault() })
	// A witness with a prober fault cannot report that it is on p's side of an even split.
	if slices.ContainsFunc(p.in, func(l *link) bool { return l.observer.proberFault != "" }) {
		witnessCount++
	}
	return cleanCount >= e.config.Quorum && 2*cleanCount > witnessCount
}

func (l *link) hasObserverLostAnother() bool {
	return slices.ContainsFunc(l.observer.out, func(other *link) bool {
		return other != l && (other.vote == voteNoAnswer || other.vote == voteRelayed) && other.target.isActive() && l.target.isComparableTo(other.target)
	})
}

// isComparableTo reports whether a failure of other casts doubt on the failure reports about p.
// External peers are switched off at any time, and must not delay the demotion of a Node.
func (p *peer) isComparableTo(other *peer) bool { return p.external || !other.external }

func (e *Evaluator) getRequiredFailureCount(p *peer) int {
	if e.hasExceededReportTimeout(p) || !p.isReporting() && e.mayHaveOneSurvivingWitness(p) {
		return 1
	}
	return e.config.Quorum
}

// mayHaveOneSurvivingWitness reports whether a single failure report may come from p's last live witness. Otherwise
// the other witnesses may only be late, or delayed by a Byzantine node that floods the API server.
func (e *Evaluator) mayHaveOneSurvivingWitness(p *peer) bool {
	return e.isFullMesh() && !slices.ContainsFunc(p.in, func(l *link) bool {
		witness := l.observer
		mayBeLate := witness.isActive() && !witness.isReporting() && !e.hasExceededReportTimeout(witness) && witness.votes.noAnswerCount == 0
		return mayBeLate && l.vote == noVote && !l.lastVote.vote.isFailure()
	})
}

func (e *Evaluator) areFailuresCurrent(p *peer) bool {
	count := countFunc(p.in, func(l *link) bool { return l.vote.isFailure() && e.isCurrent(l) })
	return count > 0 && count >= min(e.config.Quorum, p.votes.getFailureCount())
}

// isCurrent reports whether a report can permit an action: it is fresh, postdates the last restore, and comes from the majority component.
func (e *Evaluator) isCurrent(l *link) bool {
	return l.sinceRestore && e.graph.isInMajority(l.observer) && e.getFreshness(l.receivedAt) == 1
}

// hasLongLackedMajority waits for twice Config.Settle, because any fault splits the graph for a moment while its reports arrive.
func (e *Evaluator) hasLongLackedMajority() bool {
	return e.graph.noMajority.HasElapsed(e.now, 2*e.config.Settle)
}

// getReportedBrokenLinks leaves out the links that the state of their other end explains, or soon will.
func (e *Evaluator) getReportedBrokenLinks(p *peer) (broken []*link) {
	for _, links := range [][]*link{p.in, p.out} {
		for _, l := range links {
			if l.vote.isBrokenLink() && l.target.pod.state == PodRunning && (!p.isActive() && l.target == p || e.isLinkFault(l)) {
				broken = append(broken, l)
			}
		}
	}
	return broken
}

// isLinkFault reports whether both ends of a broken link have stayed ACTIVE through a verification.
func (e *Evaluator) isLinkFault(l *link) bool {
	v, castAt := &l.target.verification, l.lastVote.castAt
	verified := (!v.IsOpen() || castAt.Before(v.ClosedAt())) && e.now.Sub(castAt) >= 2*e.config.Settle
	return l.observer.isActive() && l.target.isActive() && (l.lastVote.restored || verified)
}
