package detector

import (
	"net/netip"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// pendingLookup is a gossip entry that waits for the key of a peer that it names.
type pendingLookup struct {
	name        membership.Name
	from        netip.AddrPort
	gossipEntry wire.GossipEntry
}

// lookups asks the store for keys, one at a time. A prober thus learns a
// bounded number of peers beyond its assignment, and watches none of them.
type lookups struct {
	waiting     []pendingLookup
	inFlight    bool
	began, next time.Time
}

const (
	maxPendingLookups = 32
	lookupEvery       = 200 * time.Millisecond
	// lookupPause follows a failure or a made-up name.
	lookupPause = 5 * time.Second
	// lookupDelayFactor is the rest after a lookup, as a multiple of its time. Nothing hangs on one, so they yield to a busy store.
	lookupDelayFactor = 100
	maxLookupDelay    = time.Minute
	// nodeKeyTTLFactor is how many passive TTLs a Node's key is trusted unread.
	nodeKeyTTLFactor = 12
)

func (d *Detector) handleUnknownSource(s pendingLookup, r *wire.Report) membership.Fault {
	observer, target := d.table.byName[r.Observer.Name], d.table.byName[r.Target.Name]
	changed := func(claimed wire.ID, e *entry) bool {
		return e != nil && !e.pinned && (claimed.UID != e.contact.UID || claimed.Epoch > e.contact.Epoch)
	}
	switch {
	case d.standalone:
		if changed(r.Observer, observer) {
			d.sendLocate(observer, s.from, membership.RouteDiscovered)
		}
		return membership.UnknownPeer
	case d.neighbours.at(s.from) == nil || len(d.lookups.waiting) >= maxPendingLookups:
		return membership.UnknownPeer
	case changed(r.Observer, observer):
		s.name = r.Observer.Name
	case changed(r.Target, target):
		s.name = r.Target.Name
	case !d.canIntroduce(s.from):
		return membership.UnknownPeer
	case observer != nil && target == nil && r.Target.Name != d.self.ID.Name && s.gossipEntry.ChainDepth == 1 && d.passiveRoom() > 0:
		s.name = r.Target.Name
	case observer == nil && target != nil && target.link != nil && target.link.role != check && !target.active:
		s.name = r.Observer.Name // a second witness, which the active view needs
	}
	if s.name.Valid() {
		d.lookups.waiting = append(d.lookups.waiting, s)
	}
	return membership.UnknownPeer
}

// nextLookup returns a peer whose key should be read from the store now. Each must be followed by LookedUp.
func (d *Detector) nextLookup(now time.Time) (membership.Name, bool) {
	l := &d.lookups
	if l.inFlight || len(d.writer.inFlight) > 0 || d.standalone || now.Before(l.next) {
		return "", false
	}
	l.began, l.next = now, now.Add(lookupEvery)
	if l.inFlight = len(l.waiting) > 0; l.inFlight {
		return l.waiting[0].name, true
	}
	for _, e := range d.table.entries {
		if l.inFlight = !e.pinned && d.keyIsDue(now, e); l.inFlight {
			return e.contact.Name, true
		}
	}
	return "", false
}

// keyIsDue decides when to read a key again, which is what revokes a deleted peer. Its witnesses
// falling silent about it is the hint. Rereading with no hint only guards against a Byzantine node, and Nodes are many.
func (d *Detector) keyIsDue(now time.Time, e *entry) bool {
	life, hinted := d.config.PassiveTTL, e.mentioned.Add(d.config.Scoring.Overdue)
	if !e.contact.IsExternal() {
		life *= nodeKeyTTLFactor
	}
	return now.Sub(e.keyed) >= life || e.listed && !now.Before(hinted) && e.keyed.Before(hinted)
}

// FinishLookup ends a lookup. Contact is nil if there is no such peer; err says that the store did not tell.
func (d *Detector) FinishLookup(now time.Time, name membership.Name, contact *wire.Contact, err error) {
	d.detectStall(now)
	l := &d.lookups
	var about []pendingLookup
	l.waiting = slices.DeleteFunc(l.waiting, func(s pendingLookup) bool {
		if s.name == name {
			about = append(about, s)
		}
		return s.name == name
	})
	rest := min(lookupDelayFactor*now.Sub(l.began), maxLookupDelay)
	l.inFlight, l.next = false, now.Add(max(rest, lookupEvery))
	e := d.table.byName[name]
	switch {
	case e != nil && e.pinned:
	case err != nil || contact == nil:
		l.next = now.Add(max(rest, lookupPause))
		if err == nil && e != nil {
			d.deleteEntry(e)
		}
	case e != nil:
		d.upsertEntry(now, *contact)
	case len(about) > 0 && d.canIntroduce(about[0].from):
		d.upsertEntry(now, *contact).via = about[0].from // a first-hand claim about it puts it in view
	}
	for _, s := range about {
		d.handleGossipEntry(now, s.from, s.gossipEntry)
	}
	// A gossip entry that is still no match must not ask again.
	l.waiting = slices.DeleteFunc(l.waiting, func(s pendingLookup) bool { return s.name == name })
	d.updateViews(now)
}
