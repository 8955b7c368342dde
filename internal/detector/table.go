package detector

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// entry is a peer whose key this prober trusts. Keys come from an assignment,
// a lookup or the trust list, and never from another peer.
type entry struct {
	contact wire.Contact
	rank    uint64
	// pinned is true while the controller names it, and trusted if the trust list does.
	pinned, trusted bool
	// listed is true in either view, and active in the active one.
	listed, active bool
	// via is the neighbour whose gossip brought it into view.
	via netip.AddrPort
	// mentioned is the last verified claim about it, and keyed the last word of its key.
	mentioned, keyed time.Time

	claims []*claim
	link   *link
	// checked is this prober's own last proof, kept after the link is gone.
	checked time.Time
	answer  wire.Answer
	// probesUs is its last challenge, and apiDisconnected whether its last report asked for a proxy write.
	probesUs        time.Time
	apiDisconnected bool
	location
}

// claim is another prober's latest report on an entry.
type claim struct {
	observer    membership.Name
	replayGuard membership.ReplayGuard
	evidence    wire.Evidence
	seen        time.Time
	// firstHand is true if it came from the observer itself.
	firstHand bool
}

const maxClaims = 12

// table is ordered by rank, which both ends of a pair compute alike. Peers that
// choose whom to probe therefore tend to choose each other, and none is left unwatched.
type table struct {
	entries []*entry
	byName  map[membership.Name]*entry
	// self holds the claims about this prober.
	self entry
}

func (d *Detector) upsertEntry(now time.Time, c wire.Contact) *entry {
	e := d.table.byName[c.Name]
	if e == nil {
		sum := sha256.Sum256([]byte(min(c.Name, d.self.ID.Name) + "/" + max(c.Name, d.self.ID.Name)))
		e = &entry{rank: binary.BigEndian.Uint64(sum[:]), mentioned: now}
		i, _ := slices.BinarySearchFunc(d.table.entries, e, func(a, b *entry) int { return cmp.Compare(a.rank, b.rank) })
		d.table.entries, d.table.byName[c.Name] = slices.Insert(d.table.entries, i, e), e
	}
	if c.IsExternal() && c.Key == e.contact.Key && c.Epoch < e.contact.Epoch {
		c.Epoch, c.Endpoint = e.contact.Epoch, e.contact.Endpoint // it was found here first
	}
	d.supersede(e, c)
	e.keyed = now
	return e
}

// supersede voids what was said by or about an earlier run of a peer.
func (d *Detector) supersede(e *entry, c wire.Contact) {
	if c.ID != e.contact.ID || c.Key != e.contact.Key {
		e.claims, e.checked, e.location = nil, time.Time{}, location{}
		for _, other := range append(d.table.entries, &d.table.self) {
			other.claims = slices.DeleteFunc(other.claims, func(stored *claim) bool { return stored.observer == c.Name })
		}
	}
	e.contact = c
}

func (d *Detector) deleteEntry(e *entry) {
	delete(d.table.byName, e.contact.Name)
	d.table.entries = slices.DeleteFunc(d.table.entries, func(other *entry) bool { return other == e })
}

// Trust adds peers whose keys an operator listed. With no controller, they are whom this prober probes.
func (d *Detector) Trust(now time.Time, contacts []wire.Contact) {
	d.detectStall(now)
	for _, c := range contacts {
		d.upsertEntry(now, c).trusted = true
	}
	d.standalone = true
	d.updateViews(now)
}

func (e *entry) findClaim(observer membership.Name) *claim {
	if i := slices.IndexFunc(e.claims, func(c *claim) bool { return c.observer == observer }); i >= 0 {
		return e.claims[i]
	}
	return nil
}

func (e *entry) storeClaim(c *claim) {
	e.claims = slices.DeleteFunc(e.claims, func(stored *claim) bool { return stored.observer == c.observer })
	e.claims = append(e.claims[max(len(e.claims)+1-maxClaims, 0):], c) // the oldest makes way
	e.mentioned = c.seen
}

// assessment is what this prober makes of an entry from its own probes and others' claims.
type assessment struct {
	state   membership.State
	factors membership.Factors
	// witnesses counts those that hold a proof, this prober among them.
	witnesses int
	answer    *wire.Answer
}

// assess lets only this prober's own challenges demote a peer. Gossip says
// where to look, so no Byzantine node or proxy writer can demote one.
func (d *Detector) assess(now time.Time, e *entry) assessment {
	a := assessment{state: membership.Active}
	scoring, against := &d.config.Scoring, 0
	offer := func(weight float64, seen time.Time, answer *wire.Answer) {
		f := membership.Factors{Proof: weight, Freshness: scoring.Freshness(now.Sub(seen)), Witness: 1}
		if a.witnesses++; f.Confidence() > a.factors.Confidence() {
			a.factors = f
		}
		if a.answer == nil || answer.Time > a.answer.Time {
			a.answer = answer
		}
	}
	ownProof := e.checked
	if l := e.link; l != nil && l.provenAt.After(ownProof) {
		ownProof = l.provenAt
	}
	for _, c := range e.claims {
		switch {
		case now.Sub(c.seen) >= scoring.TTL:
		case c.evidence.Alive():
			offer(min(c.evidence.Weight(), membership.ProofRelayed), c.seen, c.evidence.Answer)
		case c.evidence.Status.Against() && c.seen.After(ownProof): // a later proof refutes it
			against++
		}
	}
	switch l := e.link; {
	case l != nil && l.machine.State() != membership.Active:
		return assessment{state: l.machine.State(), answer: a.answer}
	case l != nil && len(l.proof) > 0:
		offer(membership.ProofDirect, l.provenAt, &l.answer)
	case now.Sub(e.checked) < scoring.TTL:
		offer(membership.ProofDirect, e.checked, &e.answer)
	}
	a.factors.Witness = membership.WitnessFactor(max(a.witnesses-1, 0), against)
	return a
}

// needsCheck reports whether this prober should probe a passive peer itself: someone
// reports its failure, or no neighbour that would report that is probing it.
func (d *Detector) needsCheck(now time.Time, e *entry) bool {
	recently := now.Add(-d.config.getMaxPacketGap())
	fresh := now.Sub(e.checked) < d.config.Scoring.Overdue
	watched := fresh && e.probesUs.After(recently)
	for _, c := range e.claims {
		switch {
		case !c.evidence.Alive():
			if c.evidence.Status.Against() && c.seen.After(e.checked) {
				return true
			}
		case !watched && c.firstHand && now.Sub(c.seen) < d.config.Scoring.Overdue:
			watched = d.neighbours.findByName(c.observer).hasReceivedSince(recently)
		}
	}
	return !watched && now.Sub(e.checked) > 2*d.config.Interval
}

// isMutuallyProven reports whether the peer also holds proof of this prober.
func (d *Detector) isMutuallyProven(now time.Time, e *entry) bool {
	c := d.table.self.findClaim(e.contact.Name)
	return c != nil && c.evidence.Alive() && now.Sub(c.seen) < d.config.Scoring.TTL
}
