package evaluator

import (
	"math"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// Pair is a directed link.
type Pair struct{ Observer, Target membership.Name }

func (l *link) getPair() Pair { return Pair{l.observer.Name, l.target.Name} }

// Score is the result of evaluating a pair's latest verified report.
type Score struct {
	// Validity is ReasonAccepted if the report counts.
	Validity v1alpha1.Reason
	Factors  membership.Factors
	// VotePosition is the position of the report that last changed the pair's vote.
	VotePosition membership.Position
}

// GetScore returns the result of the last evaluation for a pair, if the pair is assigned.
func (e *Evaluator) GetScore(pair Pair) (_ Score, assigned bool) {
	if target := e.byName[pair.Target]; target != nil {
		if l := target.findLinkFrom(e.byName[pair.Observer]); l != nil {
			return l.score, true
		}
	}
	return Score{}, false
}

func (e *Evaluator) updateScores() {
	for _, p := range e.peers {
		for _, l := range p.in {
			score := Score{Validity: e.getValidity(l), VotePosition: l.lastVote.position}
			if score.Validity == v1alpha1.ReasonAccepted {
				score.Factors = e.getFactors(l)
			}
			if score != l.score {
				l.score = score
				e.changedPairs = append(e.changedPairs, l.getPair())
			}
		}
	}
}

// getFreshness falls in steps, so that an ageing report costs a few writes and not one a second. It has the three decimal places that are stored.
func (e *Evaluator) getFreshness(receivedAt time.Time) float64 {
	scoring := &e.config.Scoring
	return math.Round(1000*scoring.Freshness(e.now.Sub(receivedAt).Truncate(scoring.Overdue/4))) / 1000
}

// getFactors scores one witness's report against those of the other witnesses.
func (e *Evaluator) getFactors(l *link) membership.Factors {
	agreeCount, disagreeCount, proof := l.target.votes.successCount, l.target.votes.getFailureCount(), 0.0
	switch {
	case l.vote.isSuccess():
		proof = l.report.Weight()
		// A single failure report that a later proof refutes is one broken link, or one Byzantine node.
		if disagreeCount == 1 && l.hasCurrentProof() {
			disagreeCount = 0
		}
	case l.vote.isFailure():
		agreeCount, disagreeCount = disagreeCount, agreeCount
	}
	if e.graph.isInMajority(l.observer) && l.vote != noVote {
		agreeCount-- // its own vote
	}
	return membership.Factors{Proof: proof, Freshness: e.getFreshness(l.receivedAt), Witness: membership.WitnessFactor(agreeCount, disagreeCount)}
}

// getBestFactors returns those of the strongest proof of p in the majority component.
func (e *Evaluator) getBestFactors(p *peer) membership.Factors {
	if p.isSolo() {
		return membership.Factors{Proof: membership.ProofDirect, Freshness: e.getFreshness(p.reporter.LastWriteAt()), Witness: membership.WitnessFactor(0, 0)}
	}
	var best membership.Factors
	for _, l := range p.in {
		if l.vote.isSuccess() && e.graph.isInMajority(l.observer) {
			if factors := e.getFactors(l); factors.Confidence() > best.Confidence() {
				best = factors
			}
		}
	}
	return best
}
