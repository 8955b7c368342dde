package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// vote is what a report says about its link.
type vote int

const (
	noVote vote = iota
	voteDirect
	// voteRelayed is a live target behind a broken link.
	voteRelayed
	voteSmallPacketsOnly
	voteNoAnswer
)

// isSuccess reports whether packets of any size have a path to the target.
func (v vote) isSuccess() bool { return v == voteDirect || v == voteRelayed }

func (v vote) isProofOfLife() bool { return v.isSuccess() || v == voteSmallPacketsOnly }

func (v vote) isFailure() bool { return v == voteNoAnswer || v == voteSmallPacketsOnly }

func (v vote) isBrokenLink() bool { return v.isFailure() || v == voteRelayed }

func (c *Config) getVote(report *wire.Evidence) vote {
	switch {
	case report.Alive() && report.LargeLost:
		return voteSmallPacketsOnly
	case report.Alive() && report.Status.Against():
		return voteRelayed
	case report.Alive():
		return voteDirect
	case report.Status.Against() && int(report.Streak) >= c.Hysteresis.Demote:
		return voteNoAnswer
	}
	return noVote
}

// link holds one witness's latest report on one target.
type link struct {
	observer, target *peer
	// regular is false for a replacement or supplemental witness.
	regular  bool
	delivery verification.Delivery

	// report is nil until one is accepted under the current epochs of both ends.
	report     *wire.Evidence
	receivedAt time.Time
	proxied    bool
	// sinceRestore is true if the report was made after the evaluator started or last resumed.
	sinceRestore bool
	// lastVote outlasts reports that cast none.
	lastVote castVote

	tcpChangedAt time.Time
	refusal      refusal

	// vote and score are results of the last evaluation. vote is noVote if the report does not count.
	vote  vote
	score Score
}

// castVote is the report that first cast a vote.
type castVote struct {
	vote     vote
	position membership.Position
	castAt   time.Time
	// restored is true if it predates the last restore.
	restored bool
}

func (l *link) discardReport() {
	l.report = nil
	l.lastVote.vote = noVote
	l.vote = noVote
	l.refusal = refusal{}
}

// hasCurrentProof reports whether the target signed the report's proof after its latest verification opened.
func (l *link) hasCurrentProof() bool {
	return l.report != nil && l.report.Answer != nil && l.target.verification.IsCurrent(l.report.Answer.Challenge.Verification)
}

// hasOldProof reports whether the witness reports success with a proof from before the latest verification.
func (l *link) hasOldProof() bool { return l.report != nil && l.report.Alive() && !l.hasCurrentProof() }

func (l *link) isLossy() bool {
	return l.vote == voteDirect && l.report.Status == membership.StatusDegraded
}

// getValidity returns ReasonAccepted if the link's report counts now, and otherwise why it does not.
func (e *Evaluator) getValidity(l *link) v1alpha1.Reason {
	switch {
	case l.report == nil:
		return v1alpha1.ReasonSupersededEpoch
	case e.now.Sub(l.receivedAt) >= e.config.Scoring.TTL:
		return v1alpha1.ReasonExpired
	case !l.observer.isReporting() && (!l.proxied || !e.hasFirstHandProof(l.observer)):
		return v1alpha1.ReasonObserverAbsent
	case l.report.Alive() && !l.target.verification.Accepts(l.report.Answer.Challenge.Verification):
		return v1alpha1.ReasonProofPredatesInquiry
	}
	return v1alpha1.ReasonAccepted
}

func (e *Evaluator) isValid(l *link) bool { return e.getValidity(l) == v1alpha1.ReasonAccepted }

// hasFirstHandProof reports whether a reporting witness has proof of p.
// Without one, the proxy writes for p may be the last reports of a node that has since died.
func (e *Evaluator) hasFirstHandProof(p *peer) bool {
	return slices.ContainsFunc(p.in, func(l *link) bool { return l.observer.isReporting() && e.isValid(l) && l.report.Alive() })
}
