package detector

import (
	"net/netip"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Gossip shares each source's packet budget with challenges, so it is paced well below it.
const (
	gossipEvery      = 100 * time.Millisecond
	gossipPackets    = 3
	maxGossipEntries = 128
)

type outbox struct {
	entries []wire.GossipEntry
	next    time.Time
	// resendAt is when to repeat all of this prober's own claims, for a neighbour that may have missed them.
	resendAt time.Time
}

func (d *Detector) enqueueGossipEntry(r wire.GossipEntry) {
	if r.Size() <= wire.GossipRoom && len(d.outbox.entries) < maxGossipEntries {
		d.outbox.entries = append(d.outbox.entries, r)
		d.lowerDeadline(d.outbox.next)
	}
}

// scheduleResend leaves a new neighbour the time to learn this prober's key.
func (d *Detector) scheduleResend(now time.Time) { d.outbox.resendAt = now.Add(2 * d.config.Interval) }

// enqueueOwnReports gossips what changed in this prober's own table. It does not wait for the API server.
func (d *Detector) enqueueOwnReports(now time.Time) {
	resendAt := !d.outbox.resendAt.IsZero() && !now.Before(d.outbox.resendAt)
	if resendAt {
		d.outbox.resendAt = time.Time{}
	}
	for _, l := range d.links {
		if l.role == check || !d.config.Gossip {
			continue
		}
		gossiped := &l.sent[toPeers]
		gossiped.refresh = gossiped.refresh || resendAt || now.Sub(gossiped.at) >= d.config.Scoring.Overdue-d.config.Refresh
		s := d.summarize(now, l)
		if d.needsProxyWrite(now, l, s) {
			s.apiDisconnected, s.failing = true, d.writer.failing // said again when a hang turns into a failure
		} else {
			s.acknowledged, s.provenIn = 0, 0 // a verification does not concern the neighbours
		}
		if !l.due(gossiped, s) {
			continue
		}
		r := d.newReport(now, l, s)
		if s.apiDisconnected {
			r.APIDisconnected, r.ProxyWriter = true, d.selectProxyWriter(now, l)
		}
		*gossiped = sent{summary: s, at: now}
		d.enqueueGossipEntry(wire.GossipEntry{ChainDepth: 1, Report: wire.Seal(d.self.Signer, r)})
	}
}

func (d *Detector) flush(now time.Time) {
	box := &d.outbox
	if len(box.entries) == 0 || now.Before(box.next) {
		return
	}
	box.next = now.Add(gossipEvery)
	for range gossipPackets {
		n, room := 0, wire.GossipRoom
		for ; n < len(box.entries) && box.entries[n].Size() <= room; n++ {
			room -= box.entries[n].Size()
		}
		if n == 0 {
			return
		}
		p := wire.Gossip(box.entries[:n]).Packet()
		box.entries = slices.Delete(box.entries, 0, n)
		for _, to := range d.neighbours.list {
			if d.inMesh(to.contact) && !d.wouldCongest(now, to.contact.Name) {
				_ = d.send(to.contact.Endpoint, p, 0) // other paths and the next refresh make up for a loss
			}
		}
	}
}

// inMesh is false for an enrolled external peer, which knows none of the cluster's keys.
func (d *Detector) inMesh(c wire.Contact) bool { return d.standalone || !c.IsExternal() }

func (d *Detector) receiveGossip(now time.Time, from netip.AddrPort, p wire.Packet) membership.Fault {
	if p.Size() > wire.MaxGossip {
		return membership.Oversized
	}
	entries, err := wire.Decode[wire.Gossip](p.Payload)
	if err != nil || len(entries) == 0 {
		return membership.Malformed
	}
	for _, r := range entries {
		switch fault := d.handleGossipEntry(now, from, r); fault {
		case membership.Malformed, membership.Invalid, membership.BadSignature, membership.BadProof:
			return fault // one packet costs at most one bad signature
		}
	}
	return ""
}

// handleGossipEntry takes one gossip entry. A claim passes its pair's replay guard once, so it is never forwarded twice.
func (d *Detector) handleGossipEntry(now time.Time, from netip.AddrPort, gossipEntry wire.GossipEntry) membership.Fault {
	r, err := wire.Peek[wire.Report](gossipEntry.Report)
	switch {
	case err != nil:
		return membership.Malformed
	case gossipEntry.ChainDepth < 1:
		return membership.Invalid
	case r.Observer.Name == d.self.ID.Name:
		return membership.Duplicate
	}
	observer, target := d.table.byName[r.Observer.Name], d.table.byName[r.Target.Name]
	if r.Target.Name == d.self.ID.Name {
		target = &d.table.self
	}
	if target != nil && r.Target.Epoch > target.contact.Epoch {
		d.handleAnnouncement(now, from, r.Announcement)
	}
	if observer == nil || target == nil || r.Observer != observer.contact.ID || r.Target != target.contact.ID {
		return d.handleUnknownSource(pendingLookup{from: from, gossipEntry: gossipEntry}, &r)
	}

	c := &claim{observer: r.Observer.Name, seen: now, firstHand: gossipEntry.ChainDepth == 1 && from == observer.contact.Endpoint}
	stored := target.findClaim(c.observer)
	if stored != nil {
		c.replayGuard = stored.replayGuard
		// A forwarded copy can overtake the original.
		stored.firstHand = stored.firstHand || c.firstHand && r.Sequence == stored.evidence.Sequence
	}
	var rejection *membership.Rejection
	if _, rejection = c.replayGuard.Admit(r.Claim(gossipEntry.ChainDepth), func(membership.Stamp) *membership.Rejection { return nil }); rejection == nil {
		c.evidence, rejection = wire.Authenticate(d.self.Verify, gossipEntry.Report, r, observer.contact, target.contact)
	}
	if rejection != nil {
		return rejection.Fault
	}
	target.storeClaim(c)
	if !target.listed && c.firstHand && target != &d.table.self {
		target.listed = d.passiveRoom() > 0
	}
	observer.apiDisconnected = r.APIDisconnected
	proxied := d.enqueueProxyWrite(now, &r, gossipEntry)
	c.evidence.Proof, c.evidence.Announcement = nil, nil

	news := stored == nil || stored.evidence.Alive() != c.evidence.Alive()
	// A claim about this prober always goes on, since its neighbours are that claim's fellow witnesses.
	if gossipEntry.ChainDepth < membership.MaxChainDepth && (news || target == &d.table.self || r.APIDisconnected && r.ProxyWriter == "" && !proxied) {
		d.enqueueGossipEntry(wire.GossipEntry{ChainDepth: gossipEntry.ChainDepth + 1, Report: gossipEntry.Report})
	}
	if news && r.Status.Against() && target.listed && target.link == nil {
		d.updateViews(now)
	}
	return ""
}
