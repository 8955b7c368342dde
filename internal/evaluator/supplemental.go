package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/topology"
	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
)

// updateSupplementalWitnesses adds witnesses to each peer whose regular ones cannot decide its state, and removes them when they can.
func (e *Evaluator) updateSupplementalWitnesses() {
	for _, p := range e.peers {
		if len(p.supplemental) > 0 && e.graph.hasMajority() && !p.outsideMajority.IsActive() && !slices.ContainsFunc(p.in, isImpairedRegularLink) {
			p.supplemental = nil
			e.witnesses.assignmentValid = false
		}
		if e.graph.brokenLinkCount > 0 && !p.isUnwatched() {
			e.addWitnessesFromOtherComponents(p)
			e.addResponsiveWitnesses(p)
		}
	}
}

func isImpairedRegularLink(l *link) bool {
	return l.regular && (l.vote != voteDirect || l.observer.isProbablyDead())
}

// isProbablyDead reports whether a peer is being verified, does not answer a witness, and has written nothing since the verification opened.
func (p *peer) isProbablyDead() bool {
	return p.verification.IsOpen() && p.votes.noAnswerCount > 0 && !p.reporter.LastWriteAt().After(p.verification.OpenedAt())
}

func (e *Evaluator) getSupplementalDelay() time.Duration { return e.config.Settle / 3 }

// addWitnessesFromOtherComponents gives a peer outside the majority component witnesses inside it, which either report
// its failure or connect it. With no majority the two largest components both provide some, in case they are
// one component that no assigned link happens to connect.
func (e *Evaluator) addWitnessesFromOtherComponents(p *peer) {
	separated := p.outsideMajority
	if !e.graph.hasMajority() && p.isReporting() {
		separated = e.graph.noMajority
	}
	if !separated.HasElapsed(e.now, e.getSupplementalDelay()) {
		return
	}
	for _, component := range e.graph.largest {
		if component != p.component {
			e.completeQuorum(p, func(witness *peer) bool { return witness.component == component && witness.isUsableWitness() })
		}
	}
}

// addResponsiveWitnesses completes the quorum of a peer whose witnesses are probably dead. A peer that has no other
// is verified too: if it died with them, no report of its failure would come until they had been demoted.
func (e *Evaluator) addResponsiveWitnesses(p *peer) {
	isResponsive := func(witness *peer) bool { return witness.isUsableWitness() && !witness.isProbablyDead() }
	switch {
	case !p.isUsableWitness():
	case p.isProbablyDead():
		e.completeQuorum(p, isResponsive)
	case !p.verification.IsOpen() && !slices.ContainsFunc(p.in, func(l *link) bool { return isResponsive(l.observer) }):
		if added := e.completeQuorum(p, isResponsive); added {
			e.openVerification(p, verification.Full)
		}
	}
}

// completeQuorum adds supplemental witnesses until p has a quorum that isSuitable accepts.
func (e *Evaluator) completeQuorum(p *peer, isSuitable func(witness *peer) bool) (added bool) {
	for count := countFunc(p.in, func(l *link) bool { return isSuitable(l.observer) }); count < e.config.Quorum; count++ {
		index, found := e.witnesses.rings.FindSuccessor(0, p.index, topology.SearchLimit, func(index int) bool {
			witness := e.peers[index]
			return isSuitable(witness) && e.hasCapacity(witness, p) && p.findLinkFrom(witness) == nil && !slices.Contains(p.supplemental, witness.Name)
		})
		if !found {
			break
		}
		p.supplemental = append(p.supplemental, e.peers[index].Name)
		p.supplemental = p.supplemental[max(len(p.supplemental)-2*e.config.Quorum, 0):] // the oldest makes room
		e.witnesses.assignmentValid = false
		added = true
	}
	return added
}

func (e *Evaluator) hasCapacity(witness, target *peer) bool {
	return countFunc(witness.out, func(l *link) bool { return l.target.external == target.external }) < e.config.GetTargetLimit(target.external)
}
