package detector

import (
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// location is how an external peer was found, or how the search for it goes.
// Any address may be tried, since only the peer's signed announcement is believed.
type location struct {
	announcement wire.Signed
	route        membership.Route
	// tried holds how each address that was asked came to be known.
	tried                map[netip.AddrPort]membership.Route
	lostSince, lastAsked time.Time
}

const (
	// askPeersAfter gives mDNS and the seeds their turn first.
	askPeersAfter = 3 * time.Second
	maxTried      = 32
)

func (e *entry) lost() bool {
	l := e.link
	return e.contact.IsExternal() && e.listed && (!e.contact.Endpoint.IsValid() || l != nil && l.misses > 0 && !l.relayed())
}

// Lost returns the external peers to search for: those with no address, or that do not answer at theirs.
func (d *Detector) Lost() []wire.Contact {
	var lost []wire.Contact
	for _, e := range d.table.entries {
		if e.lost() && (e.pinned || e.trusted) {
			lost = append(lost, e.contact)
		}
	}
	return lost
}

// Try asks whether a lost peer is at an address that discovery came up with.
func (d *Detector) Try(name membership.Name, at netip.AddrPort, route membership.Route) {
	if e := d.table.byName[name]; e != nil && e.lost() {
		d.sendLocate(e, at, route)
	}
}

func (d *Detector) sendLocate(e *entry, at netip.AddrPort, route membership.Route) {
	if !wire.Probeable(at) {
		return
	}
	if e.tried == nil || len(e.tried) >= maxTried {
		e.tried = map[netip.AddrPort]membership.Route{}
	}
	e.tried[at] = route
	_ = d.send(at, wire.Locate{Name: e.contact.Name, Asker: d.announcement}.Packet(), wire.LocateSize) // tried again while it is lost
}

// searchLostPeers asks for lost peers where they last were, and then of a few neighbours.
func (d *Detector) searchLostPeers(now time.Time) {
	for _, e := range d.table.entries {
		if !e.lost() {
			e.lostSince = time.Time{}
			continue
		}
		if e.lostSince.IsZero() {
			e.lostSince = now
		}
		if now.Sub(e.lastAsked) < askPeersAfter {
			continue
		}
		e.lastAsked = now
		d.sendLocate(e, e.contact.Endpoint, membership.RouteDirect)
		if now.Sub(e.lostSince) >= askPeersAfter {
			for _, n := range d.sampleNeighbours(now, e.contact.Name, max(d.config.Relays, 1)) {
				d.sendLocate(e, n.contact.Endpoint, membership.RouteDiscovered)
			}
		}
	}
}

func (d *Detector) receiveLocate(now time.Time, from netip.AddrPort, p wire.Packet, size int) membership.Fault {
	question, err := wire.Decode[wire.Locate](p.Payload)
	if err != nil || size < wire.LocateSize {
		return membership.Malformed
	}
	d.handleAnnouncement(now, from, question.Asker)
	reply := d.announcement
	if question.Name != d.self.ID.Name {
		reply = nil
		if e := d.table.byName[question.Name]; e != nil {
			reply = e.announcement
		}
	}
	if reply == nil {
		return membership.UnknownPeer
	}
	_ = d.send(from, wire.Packet{Kind: wire.KindLocated, Payload: reply}, 0)
	return ""
}

// handleAnnouncement follows a trusted external peer to the address that it signed, whichever peer forwards the announcement.
func (d *Detector) handleAnnouncement(now time.Time, from netip.AddrPort, signed wire.Signed) membership.Fault {
	a, err := wire.Peek[wire.Announcement](signed)
	if err != nil {
		return membership.Malformed
	}
	e := d.table.byName[a.Peer.Name]
	if e == nil || !e.contact.IsExternal() {
		return membership.UnknownPeer
	}
	known := e.contact
	if e.announcement == nil {
		known.Epoch = max(known.Epoch-1, 0) // the store gave its address, but nothing to pass on
	}
	if _, r := wire.OpenAnnouncement(d.self.Verify, known, signed); r != nil {
		return r.Fault
	}
	route, asked := e.tried[from]
	if !asked {
		route = membership.RouteDiscovered
	}
	known.Epoch, known.Endpoint = a.Peer.Epoch, a.Endpoint
	d.supersede(e, known)
	e.announcement, e.route = append(wire.Signed(nil), signed...), route
	d.updateViews(now)
	return ""
}
