package detector

import (
	"net/netip"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// role is why a link exists.
type role int

const (
	// check probes a peer of the passive view for which needsCheck is true. Its results are not reported.
	check role = iota
	// volunteer fills the active view. Its reports are gossiped.
	volunteer
	// assigned was asked for by the controller. Its reports are also written.
	assigned
)

// updateViews brings the two views and the links in line with the evidence, after
// HyParView: a few peers are probed all the time, and a larger, bounded set
// is known from gossip and takes the place of those that fail.
func (d *Detector) updateViews(now time.Time) {
	d.expire(now)
	d.links = d.links[:0]
	expected, working := min(d.config.ActiveView, len(d.assignment.Targets)), 0
	if d.standalone {
		expected = d.config.ActiveView
	}
	for _, target := range d.assignment.Targets {
		if l := d.ensureLink(now, d.table.byName[target.Name], assigned); l != nil && l.machine.State() == membership.Active {
			working++
		}
	}
	// Those already chosen go first, so that the view changes only when it must.
	for _, sitting := range []bool{true, false} {
		for _, e := range d.table.entries {
			l := e.link
			if working < expected && e.listed && !slices.Contains(d.links, l) && sitting == (l != nil && l.role == volunteer) &&
				(l == nil || l.machine.State() == membership.Active) && d.canSelectVoluntarily(e) && d.ensureLink(now, e, volunteer) != nil {
				working++
			}
		}
	}
	for _, e := range d.table.entries {
		if !slices.Contains(d.links, e.link) {
			d.updateCheckLink(now, e)
		}
		d.updateActiveView(now, e)
	}
	d.setNeighbours(now)
	d.updateDeadline()
}

// canSelectVoluntarily keeps the peers that one neighbour brought to under half of the active view.
func (d *Detector) canSelectVoluntarily(e *entry) bool {
	same := 0
	for _, l := range d.links {
		if l.role == volunteer && d.table.byName[l.target.Name].via == e.via {
			same++
		}
	}
	return !e.via.IsValid() || same < max(d.config.ActiveView/2, 1)
}

// ensureLink starts or keeps probing an entry, unless it has no address yet. A target that keeps its epoch keeps its counters.
func (d *Detector) ensureLink(now time.Time, e *entry, r role) *link {
	c, l := e.contact, e.link
	switch {
	case !c.Endpoint.IsValid():
		e.link = nil
		return nil
	case l == nil || l.target.ID != c.ID || l.target.Key != c.Key || l.target.Endpoint != c.Endpoint:
		previous := l
		l = d.newLink(now, c)
		l.renewOnly = d.isRenewOnly(c)
		// An epoch decreases only when the datastore is restored. The prober is then still at its newer address.
		if previous != nil && previous.target.UID == c.UID && previous.target.Epoch > c.Epoch {
			l.tcp.address = previous.tcp.address
		}
	case l.target.Verification != c.Verification || r > l.role:
		l.renewOnly = d.isRenewOnly(c)
		l.small.startNow(now)
		l.relay.next = now
	}
	if c.PodAddress.IsValid() {
		l.tcp.address = c.PodAddress
	}
	if r != assigned {
		l.sent[toStore] = sent{}
	}
	l.target, l.role, e.link, d.links = c, r, l, append(d.links, l)
	return l
}

// updateCheckLink probes a demoted peer, or one for which needsCheck is true, until it has answered.
func (d *Detector) updateCheckLink(now time.Time, e *entry) {
	l := e.link
	if l != nil && l.machine.State() == membership.Active && l.misses == 0 && l.hits > 0 {
		if l.target.ID == e.contact.ID {
			e.checked, e.answer = l.provenAt, l.answer
		}
		e.link, l = nil, nil
	}
	if e.listed && (l != nil || d.needsCheck(now, e)) {
		d.ensureLink(now, e, check)
	} else {
		e.link = nil
	}
}

// updateActiveView applies the hysteresis of the active view: hard to enter, and slow to leave.
func (d *Detector) updateActiveView(now time.Time, e *entry) {
	if e.link == nil || e.link.role == check {
		e.active = false
		return
	}
	a := d.assess(now, e)
	confirmed := a.witnesses >= 2 || len(d.table.entries) == 1 && d.isMutuallyProven(now, e)
	confidence := a.factors.Confidence()
	e.active = confirmed && confidence >= d.config.Scoring.Direct || e.active && confidence >= d.config.LeaveConfidence
}

// expire drops passive peers that nobody has spoken of for the TTL, and fills the room from the trust list.
func (d *Detector) expire(now time.Time) {
	for _, e := range slices.Backward(d.table.entries) { // forget shifts only those that follow
		probed := e.link != nil && e.link.role != check
		if e.pinned || probed || now.Sub(e.mentioned) < d.config.PassiveTTL {
			continue
		}
		switch {
		case !e.trusted:
			d.deleteEntry(e)
		case e.listed && len(d.table.entries) > d.config.ActiveView+d.config.PassiveView:
			e.listed = false
		}
	}
	if room := d.passiveRoom(); room > 0 && d.standalone && slices.ContainsFunc(d.table.entries, func(e *entry) bool { return !e.listed }) {
		waiting := slices.DeleteFunc(slices.Clone(d.table.entries), func(e *entry) bool { return e.listed })
		slices.SortStableFunc(waiting, func(a, b *entry) int { return a.mentioned.Compare(b.mentioned) })
		for _, e := range waiting[:min(room, len(waiting))] {
			e.listed, e.mentioned = true, now
		}
	}
}

func (d *Detector) passiveRoom() int {
	room := d.config.PassiveView
	for _, e := range d.table.entries {
		if e.listed && !e.pinned && (e.link == nil || e.link.role == check) {
			room--
		}
	}
	return room
}

// canIntroduce keeps the peers that one neighbour brought to a third of the passive view.
func (d *Detector) canIntroduce(via netip.AddrPort) bool {
	same := 0
	for _, e := range d.table.entries {
		if e.via == via {
			same++
		}
	}
	return same < max(d.config.PassiveView/3, 1)
}

// setNeighbours names those that this prober gossips with and asks to relay.
func (d *Detector) setNeighbours(now time.Time) {
	contacts := make([]wire.Contact, 0, len(d.neighbours.list))
	uninvited := 0
	for _, e := range d.table.entries {
		switch {
		case e.contact.IsExternal() && !d.standalone: // it does not know the cluster's keys
			if e.link != nil && e.link.role == assigned {
				contacts = append(contacts, e.contact)
			}
		case e.pinned || e.link != nil && e.link.role != check:
			contacts = append(contacts, e.contact)
		case d.standalone && now.Sub(e.probesUs) < 2*d.config.getMaxPacketGap() && uninvited < 2*d.config.ActiveView:
			contacts = append(contacts, e.contact)
			uninvited++
		}
	}
	if d.neighbours.set(contacts) {
		d.scheduleResend(now)
	}
}
