package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator/topology"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// diagnose tells a prober fault from a node fault. It returns the reason of
// a prober fault, ReasonNodeHung, or ReasonUnreachable if nothing shows that the node is reachable.
func (e *Evaluator) diagnose(p *peer) v1alpha1.Reason {
	if p.pod.state != PodRunning {
		return v1alpha1.ReasonProberDown
	}
	if t := e.countTCPResults(p, e.graph.isInMajority); p.votes.noAnswerCount >= p.votes.smallPacketsOnlyCount && e.showsDelivery(p, t) {
		return e.getTCPReason(p, t)
	}
	return v1alpha1.ReasonUnreachable
}

// tcpTally counts the TCP results in the failure reports on one peer.
type tcpTally struct {
	// reportCount includes the reports whose result is unknown.
	reportCount, noReplyCount int
	// delivered holds the reports that show delivery to the node, or a firewall in front of a live one.
	delivered []*link
}

// refusal is a witness's first refused connection in a target's present silence.
// It is kept because a firewall's ICMP errors are rate-limited, so later connections get no reply.
type refusal struct {
	reportedAt time.Time
	// restored is true if an earlier leader attributed it to a firewall.
	restored bool
}

func (e *Evaluator) recordRefusal(l *link, result membership.TCPResult, restored bool) {
	switch {
	case result != membership.TCPRefused && result != membership.TCPNoReply:
		l.refusal = refusal{}
	case restored && l.target.proberFault == v1alpha1.ReasonProberFirewalled:
		l.refusal.restored = true
	case result == membership.TCPRefused && l.refusal.reportedAt.IsZero():
		l.refusal.reportedAt = e.now
	}
}

// getTCPResult corrects a report with what the witness cannot know. A prober that kept
// writing after a refusal was listening, and no firewall explains a kubelet that is down.
func (e *Evaluator) getTCPResult(l *link) membership.TCPResult {
	reported := l.report.TCP
	switch {
	case l.target.isKubeletDown() && reported == membership.TCPFiltered:
		return membership.TCPNoReply
	case l.target.isKubeletDown():
	case l.refusal.restored || !l.refusal.reportedAt.IsZero() && e.hasWrittenSince(l.target, l.refusal.reportedAt):
		return membership.TCPFiltered
	}
	return reported
}

// hasWrittenSince ignores a write that may have been in flight at start. One that holds a later nonce cannot have been.
func (e *Evaluator) hasWrittenSince(p *peer, start time.Time) bool {
	nonce := p.verification.Nonce()
	if nonce != 0 && p.session.heartbeat.Verification == nonce && !p.verification.OpenedAt().Before(start) && p.reporter.LastWriteAt().After(start) {
		return true
	}
	return p.reporter.LastWriteAt().Sub(start) > e.config.Settle+e.flow.WriteDelay()
}

func (e *Evaluator) countTCPResults(p *peer, includeWitness func(*peer) bool) tcpTally {
	var t tcpTally
	for _, l := range p.in {
		if p.external || l.vote != voteNoAnswer || !includeWitness(l.observer) {
			continue
		}
		t.reportCount++
		switch result := e.getTCPResult(l); {
		case result == membership.TCPNoReply:
			t.noReplyCount++
		case result == membership.TCPRefused && e.isEgressRefused(l):
		case result.ShowsDelivery() || result == membership.TCPFiltered:
			t.delivered = append(t.delivered, l)
		}
	}
	return t
}

// isEgressRefused reports whether a witness is also refused by another prober that has kept writing, and so
// is listening. A witness that has a working link tests this itself, with a control connection.
func (e *Evaluator) isEgressRefused(refused *link) bool {
	links := refused.observer.out
	return !slices.ContainsFunc(links, func(l *link) bool { return l.vote == voteDirect && !l.target.external }) &&
		slices.ContainsFunc(links, func(l *link) bool {
			return l != refused && l.vote == voteNoAnswer && l.report.TCP == membership.TCPRefused && l.target.isReporting() && e.hasWrittenSince(l.target, l.tcpChangedAt)
		})
}

// showsDelivery reports whether the pod network reaches p's node. A single witness that others
// contradict may be Byzantine, so the node's kubelet and p's own report decide which is right.
func (e *Evaluator) showsDelivery(p *peer, t tcpTally) bool {
	switch {
	case len(t.delivered) == 0:
		return false
	case len(t.delivered) >= e.config.Quorum || len(t.delivered) == t.reportCount:
		return true
	case t.noReplyCount >= e.config.Quorum || p.isKubeletDown():
		return false
	}
	return !slices.ContainsFunc(t.delivered, func(l *link) bool {
		reverse := l.observer.findLinkFrom(p)
		return reverse != nil && reverse.vote == voteNoAnswer && reverse.report.TCP == membership.TCPNoReply && p.reporter.LastWriteAt().After(l.tcpChangedAt)
	})
}

var tcpReasons = []struct {
	result membership.TCPResult
	reason v1alpha1.Reason
}{
	{membership.TCPFiltered, v1alpha1.ReasonProberFirewalled},
	{membership.TCPRefused, v1alpha1.ReasonProberDown},
	{membership.TCPNotRegistered, v1alpha1.ReasonProberNotRegistered},
	{membership.TCPResponded, v1alpha1.ReasonProbesBlocked},
	{membership.TCPAccepted, v1alpha1.ReasonProberUnresponsive},
}

// getTCPReason returns the reason for the most common result that shows delivery, or ReasonUnreachable
// if there is none. It is ReasonNodeHung if connections are only accepted and the kubelet is down too.
func (e *Evaluator) getTCPReason(p *peer, t tcpTally) v1alpha1.Reason {
	reason, highestCount := v1alpha1.ReasonUnreachable, 0
	for _, candidate := range tcpReasons {
		if count := countFunc(t.delivered, func(l *link) bool { return e.getTCPResult(l) == candidate.result }); count > highestCount {
			reason, highestCount = candidate.reason, count
		}
	}
	if reason == v1alpha1.ReasonProberUnresponsive && p.isKubeletDown() {
		return v1alpha1.ReasonNodeHung
	}
	return reason
}

// locateSilentNode finds the component of a node whose prober neither answers nor writes, so that a prober fault cannot
// turn an even split into a majority. The component is NoComponent if only the kubelet shows that the node is alive.
func (e *Evaluator) locateSilentNode(p *peer) (_ topology.Component, alive bool) {
	t := e.countTCPResults(p, func(*peer) bool { return true })
	for _, l := range p.in {
		// A witness that has missed too few rounds for a vote still shows on which side the node is.
		if l.vote == noVote && e.isValid(l) && l.report.TCP.ShowsDelivery() {
			t.delivered = append(t.delivered, l)
			t.reportCount++
		}
	}
	if !e.getTCPReason(p, t).IsProberFault() || p.isKubeletDown() && !e.showsDelivery(p, t) {
		return topology.NoComponent, p.pod.state == PodReplacing || p.pod.state == PodFailed
	}
	component, witnessCounts := topology.NoComponent, map[topology.Component]int{}
	for _, l := range t.delivered {
		witnessCounts[l.observer.component]++
		if witnessCounts[l.observer.component] > witnessCounts[component] {
			component = l.observer.component
		}
	}
	return component, true
}
