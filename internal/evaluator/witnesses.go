package evaluator

import (
	"cmp"
	"slices"

	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/evaluator/topology"
)

// witnessState says which parts of the assignment must be computed again.
type witnessState struct {
	rings                       topology.Rings
	ringsValid, assignmentValid bool
}

func (e *Evaluator) invalidateRings() {
	e.dirty = true
	e.witnesses.ringsValid = false
}

// assignWitnesses brings every peer's links up to date. It costs little if nothing has changed.
func (e *Evaluator) assignWitnesses() {
	for _, p := range e.peers {
		e.updateAvailability(p)
	}
	state := &e.witnesses
	if state.ringsValid && state.assignmentValid {
		return
	}
	if !state.ringsValid {
		for i, p := range e.peers {
			p.index = i
		}
		state.rings = topology.NewRings(e.config.Witnesses, e.describePeers())
		e.selectWatchedExternals()
	}
	state.ringsValid, state.assignmentValid = true, true

	for _, p := range e.peers {
		p.out = p.out[:0]
	}
	for i, witnesses := range topology.Assign(e.config.Config, state.rings, e.describePeers()) {
		e.setWitnesses(e.peers[i], witnesses)
	}
}

func (e *Evaluator) updateAvailability(p *peer) {
	wasUnusable, wasReplaced := p.unusable.IsActive(), p.replaced
	p.unusable.Update(e.now, p.isMember() && !p.isUsableWitness())
	switch {
	case !p.unusable.HasElapsed(e.now, e.config.ReplaceAfter):
		p.replaced = false
	case !p.replaced:
		p.replaced = e.Budget.TryAcquire(e.actualNow, flowcontrol.WitnessReplacement)
	}
	if p.unusable.IsActive() != wasUnusable || p.replaced != wasReplaced {
		e.witnesses.assignmentValid = false
	}
}

func (e *Evaluator) describePeers() []topology.Peer {
	peers := make([]topology.Peer, len(e.peers))
	for i, p := range e.peers {
		peers[i] = topology.Peer{
			Name: p.Name, Zone: p.zone, Member: p.isMember(), External: p.external,
			Watched: p.isMember() || p.external && p.watched, Usable: p.isUsableWitness(), NeedsReplacement: p.replaced,
		}
		for _, name := range p.supplemental {
			if witness := e.byName[name]; witness != nil {
				peers[i].Supplemental = append(peers[i].Supplemental, witness.index)
			}
		}
	}
	return peers
}

// setWitnesses keeps the link, and so the report, of each witness that stays.
func (e *Evaluator) setWitnesses(p *peer, witnesses topology.Witnesses) {
	var in []*link
	for i, index := range slices.Concat(witnesses.Regular, witnesses.Replacement, witnesses.Supplemental) {
		observer := e.peers[index]
		l := p.findLinkFrom(observer)
		if l == nil {
			l = &link{observer: observer, target: p}
		}
		l.regular = i < len(witnesses.Regular)
		observer.out = append(observer.out, l)
		in = append(in, l)
	}
	for _, l := range p.in {
		if !slices.Contains(in, l) {
			e.changedPairs = append(e.changedPairs, l.getPair())
		}
	}
	slices.SortFunc(in, func(a, b *link) int { return cmp.Compare(a.observer.Name, b.observer.Name) })
	p.in = in
	p.supplemental = p.supplemental[:0]
	for _, index := range witnesses.Supplemental {
		p.supplemental = append(p.supplemental, e.peers[index].Name)
	}
}

func (e *Evaluator) getExternalLimit() int { return e.config.GetExternalLimit(e.witnesses.rings) }

// selectWatchedExternals keeps the external peers that are watched already, so that an enrolment displaces none.
func (e *Evaluator) selectWatchedExternals() {
	remainingCount := e.getExternalLimit()
	for _, p := range e.peers {
		if p.external && p.watched {
			p.watched = remainingCount > 0
			remainingCount--
		}
	}
	for _, p := range e.peers {
		if p.isUnwatched() && remainingCount > 0 {
			p.watched = true
			remainingCount--
		}
	}
}
