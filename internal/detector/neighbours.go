package detector

import (
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// neighbour is a target or a witness.
type neighbour struct {
	contact      wire.Contact
	budget       *rate.Limiter
	lastReceived time.Time
}

// neighbours is the bounded table of known sources, and the budget that all others share.
type neighbours struct {
	list                []*neighbour
	unknownSourceBudget *rate.Limiter
	limit               adaptiveLimit
}

func newNeighbours(now time.Time, perSecond int) neighbours {
	ns := neighbours{limit: adaptiveLimit{base: perSecond, rate: perSecond, since: now}}
	ns.unknownSourceBudget = ns.newBudget()
	return ns
}

func (ns *neighbours) newBudget() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(ns.limit.rate), 2*ns.limit.base)
}

// set reports whether any is new, or has restarted.
func (ns *neighbours) set(contacts []wire.Contact) (newcomer bool) {
	old := *ns
	ns.list = make([]*neighbour, 0, len(contacts))
	for _, contact := range contacts {
		n := old.findByName(contact.Name)
		if n == nil {
			n = &neighbour{budget: ns.newBudget()}
		}
		newcomer = newcomer || n.contact.ID != contact.ID
		n.contact = contact
		ns.list = append(ns.list, n)
	}
	return newcomer
}

func (ns *neighbours) find(match func(*neighbour) bool) *neighbour {
	if i := slices.IndexFunc(ns.list, match); i >= 0 {
		return ns.list[i]
	}
	return nil
}

func (ns *neighbours) findByName(name membership.Name) *neighbour {
	return ns.find(func(n *neighbour) bool { return n.contact.Name == name })
}

func (ns *neighbours) at(address netip.AddrPort) *neighbour {
	return ns.find(func(n *neighbour) bool { return n.contact.Endpoint == address })
}

func (ns *neighbours) allow(now time.Time, source *neighbour) bool {
	if source == nil {
		return ns.unknownSourceBudget.AllowN(now, 1)
	}
	return source.budget.AllowN(now, 1)
}

func (n *neighbour) handleGossipEntry(now time.Time) {
	if n != nil {
		n.lastReceived = now
	}
}

func (n *neighbour) hasReceivedSince(t time.Time) bool { return n != nil && n.lastReceived.After(t) }

func (ns *neighbours) hasReceivedSince(t time.Time, except membership.Name) []*neighbour {
	var found []*neighbour
	for _, n := range ns.list {
		if n.contact.Name != except && n.hasReceivedSince(t) {
			found = append(found, n)
		}
	}
	return found
}

// sampleNeighbours picks up to n at random among those that were heard lately.
func (d *Detector) sampleNeighbours(now time.Time, except membership.Name, n int) []*neighbour {
	lastReceived := slices.DeleteFunc(d.neighbours.hasReceivedSince(now.Add(-d.config.getMaxPacketGap()), except),
		func(n *neighbour) bool { return !d.inMesh(n.contact) })
	d.self.Rand.Shuffle(len(lastReceived), func(i, j int) { lastReceived[i], lastReceived[j] = lastReceived[j], lastReceived[i] })
	return lastReceived[:min(len(lastReceived), n)]
}

// hasReceivedFromOthers reports whether this prober's own network has worked since t. With
// nobody else to hear from, it is taken to have.
func (ns *neighbours) hasReceivedFromOthers(silent membership.Name, t time.Time) bool {
	return len(ns.list) == 1 || len(ns.hasReceivedSince(t, silent)) > 0
}

// wouldCongest reports whether a packet to a silent peer would take room that the living need.
func (d *Detector) wouldCongest(now time.Time, to membership.Name) bool {
	return d.self.Congested != nil && !d.neighbours.findByName(to).hasReceivedSince(now.Add(-d.config.getMaxPacketGap())) && d.self.Congested()
}

// sendKeepalives shows silent witnesses that this prober's packets still reach them,
// which lets them name the direction of a one-way fault.
func (d *Detector) sendKeepalives(now time.Time) {
	for _, witness := range d.assignment.Witnesses {
		if !d.neighbours.findByName(witness.Name).hasReceivedSince(now.Add(-d.config.getMaxPacketGap())) && !d.wouldCongest(now, witness.Name) {
			_ = d.send(witness.Endpoint, wire.Packet{Kind: wire.KindKeepalive}, 0)
		}
	}
}
