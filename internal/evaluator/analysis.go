package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
	"github.com/peerwatch/peerwatch/internal/evaluator/topology"
)

// graphAnalysis is what one evaluation finds in the graph as a whole.
type graphAnalysis struct {
	components topology.Components
	// majority is the component that holds a strict majority of the live peers, or NoComponent.
	majority topology.Component
	// largest holds majority, or without one the two largest components.
	largest    []topology.Component
	noMajority timing.ConditionTimer
	// lackedMajorityAt is when broken links had last left no majority component for long.
	lackedMajorityAt time.Time
	// recentFailures holds the links between ACTIVE peers that broke within the last Config.Settle.
	recentFailures []*link

	brokenLinkCount, directLinkCount, lossyLinkCount int
	memberCount, activeCount, failedPodCount         int
}

func (g *graphAnalysis) hasMajority() bool { return g.majority != topology.NoComponent }

// isInMajority reports whether a witness's vote counts: it is in the majority component, or there is none.
func (g *graphAnalysis) isInMajority(witness *peer) bool {
	return !g.hasMajority() || witness.component == g.majority
}

// isFullMesh reports whether every ACTIVE peer can be a witness of every other.
func (e *Evaluator) isFullMesh() bool { return e.graph.activeCount <= e.config.Witnesses+1 }

// analyzeGraph sets each link's vote, and each peer's pod state, component and tally.
func (e *Evaluator) analyzeGraph() {
	g := &e.graph
	*g = graphAnalysis{
		components: topology.NewComponents(len(e.peers)), noMajority: g.noMajority, lackedMajorityAt: g.lackedMajorityAt,
		recentFailures: g.recentFailures[:0],
	}
	for _, p := range e.peers {
		for _, l := range p.in {
			e.countLink(l)
		}
		e.updateKubeletState(p)
		g.countPeer(p)
	}
	for _, p := range e.peers {
		p.component = g.components.Find(p.index)
	}
	for _, p := range e.peers {
		e.recordWidespreadPodFailure(p)
		if component, alive := e.locateLivePeer(p); alive {
			g.components.CountLivePeer(component)
		}
	}
	g.majority, g.largest = g.components.FindLargest()
	g.noMajority.Update(e.now, !g.hasMajority())
	if e.hasLongLackedMajority() && g.brokenLinkCount > 0 {
		g.lackedMajorityAt = e.now
	}
	for _, p := range e.peers {
		p.votes = e.countVotes(p)
		p.outsideMajority.Update(e.now, e.isOutsideMajority(p))
	}
}

func (e *Evaluator) countLink(l *link) {
	g := &e.graph
	l.vote = noVote
	if e.isValid(l) {
		l.vote = e.config.getVote(l.report)
	}
	if l.vote.isSuccess() && l.target.isMember() {
		// A signed answer shows that both directions work, so it outweighs a failure report from the other end.
		g.components.Connect(l.observer.index, l.target.index)
	}
	if l.vote == voteDirect {
		g.directLinkCount++
	}
	if l.isLossy() {
		g.lossyLinkCount++
	}
	if l.vote.isBrokenLink() {
		g.brokenLinkCount++
		if l.observer.isActive() && l.target.isActive() && e.now.Sub(l.lastVote.castAt) < e.config.Settle {
			g.recentFailures = append(g.recentFailures, l)
		}
	}
}

func (g *graphAnalysis) countPeer(p *peer) {
	if !p.isMember() {
		return
	}
	g.memberCount++
	if p.isActive() {
		g.activeCount++
	}
	if p.pod.state == PodFailed {
		g.failedPodCount++
	}
}

// locateLivePeer reports whether a peer counts toward the majority, and in which component.
func (e *Evaluator) locateLivePeer(p *peer) (_ topology.Component, alive bool) {
	switch {
	case !p.isMember():
		return topology.NoComponent, false
	case p.isReporting() || slices.ContainsFunc(p.in, func(l *link) bool { return l.vote.isProofOfLife() }):
		return p.component, true
	}
	return e.locateSilentNode(p)
}

func (e *Evaluator) isOutsideMajority(p *peer) bool {
	switch {
	case p.external && p.votes.successCount > 0:
		return false
	case e.graph.hasMajority():
		return p.component != e.graph.majority
	}
	return e.isNodeDown(p)
}

// isNodeDown reports whether a peer is dead on evidence that needs no majority component:
// its prober and its kubelet have both stopped writing, and no witness reaches it.
func (e *Evaluator) isNodeDown(p *peer) bool {
	return p.isMember() && !p.isReporting() && p.isKubeletDown() && p.votes.aliveCount == 0 && p.votes.noAnswerCount > 0 && !e.diagnose(p).IsProberFault()
}

// tally counts the votes on one peer. A current proof was signed after the peer's latest verification opened.
type tally struct {
	// These count all witnesses that report or have a vote.
	presentCount, aliveCount, currentAliveCount int
	// expectedCount leaves out those that are both demoted and outside the majority component.
	expectedCount int

	// These count only witnesses in the majority component.
	majorityCount, successCount, currentSuccessCount int
	noAnswerCount, smallPacketsOnlyCount             int
	// missedCount also includes the witnesses that have missed too few rounds for a vote.
	missedCount                        int
	lossyCount, connectionFailureCount int
	// inboundCount is how many get no answer but receive the peer's own packets.
	inboundCount int
}

func (t tally) getFailureCount() int { return t.noAnswerCount + t.smallPacketsOnlyCount }

func (e *Evaluator) countVotes(p *peer) tally {
	var t tally
	increment := func(count *int, condition bool) {
		if condition {
			*count++
		}
	}
	for _, l := range p.in {
		if !l.observer.isReporting() && l.vote == noVote {
			continue
		}
		inMajority := e.graph.isInMajority(l.observer)
		t.presentCount++
		increment(&t.aliveCount, l.vote.isProofOfLife())
		increment(&t.currentAliveCount, l.vote.isProofOfLife() && l.hasCurrentProof())
		increment(&t.expectedCount, l.observer.isActive() || inMajority)
		if !inMajority {
			continue
		}
		t.majorityCount++
		increment(&t.successCount, l.vote.isSuccess())
		increment(&t.currentSuccessCount, l.vote.isSuccess() && l.hasCurrentProof())
		increment(&t.noAnswerCount, l.vote == voteNoAnswer)
		increment(&t.smallPacketsOnlyCount, l.vote == voteSmallPacketsOnly)
		increment(&t.missedCount, !l.vote.isProofOfLife() && e.isValid(l) && l.report.Status.Against())
		increment(&t.lossyCount, l.isLossy())
		increment(&t.connectionFailureCount, l.reportsConnectionFailure())
		increment(&t.inboundCount, l.vote == voteNoAnswer && l.report.Inbound)
	}
	return t
}
