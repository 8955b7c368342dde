package evaluator

import (
	"cmp"
	"slices"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

func (e *Evaluator) handlePeerStored(event PeerStored) {
	p := e.byName[event.Name]
	if p != nil && p.objectUID != event.UID {
		e.removePeer(p)
		p = nil
	}
	if p == nil {
		p = e.newPeer(event.Name, event.UID, event.Status)
		i, _ := slices.BinarySearchFunc(e.peers, p.Name, func(other *peer, name membership.Name) int { return cmp.Compare(other.Name, name) })
		e.peers = slices.Insert(e.peers, i, p)
		e.byName[p.Name] = p
		e.invalidateRings()
	}
	if !event.Status.Equal(&p.status.stored) {
		e.standby.recordLeaderWrite()
	}
	e.setStoredStatus(p, event.Status)
}

func (e *Evaluator) handlePeerDeleted(event PeerDeleted) {
	if p := e.byName[event.Name]; p != nil {
		e.removePeer(p)
	}
}

func (e *Evaluator) removePeer(removed *peer) {
	delete(e.byName, removed.Name)
	e.peers = slices.DeleteFunc(e.peers, func(p *peer) bool { return p == removed })
	for _, l := range removed.in {
		e.changedPairs = append(e.changedPairs, l.getPair())
	}
	for _, p := range e.peers {
		delete(p.session.replayGuards, removed.Name)
	}
	e.invalidateRings()
}

func (e *Evaluator) handleAnnouncementStored(event AnnouncementStored) Result {
	p := e.byName[event.Name]
	if p == nil {
		return rejectUnknownPeer(event.Name)
	}
	rejection, message := event.Rejection, ""
	if rejection == nil {
		rejection = e.acceptAnnouncement(p, event.Signed)
	}
	if rejection != nil {
		message = rejection.Error()
	}
	p.announcementError = message
	e.dirty = true
	return Result{Rejection: rejection}
}

func (e *Evaluator) acceptAnnouncement(p *peer, signed wire.Signed) *membership.Rejection {
	// A Node's key is trusted because only that node can write it into the Peer.
	trusted := p.Contact
	if a, err := wire.Peek[wire.Announcement](signed); err == nil && a.Peer.Epoch > p.Epoch {
		trusted.Key = a.Key
	}
	announcement, rejection := wire.OpenAnnouncement(e.Verify, trusted, signed)
	switch {
	case rejection == nil:
		e.startEpoch(p, announcement)
		p.reporter.RecordWrite(e.now)
	case rejection.Fault != membership.Duplicate:
		return rejection
	}
	p.watchesRound = announcement.WatchesRound
	return nil
}

func (e *Evaluator) handleExternalEnrolled(event ExternalEnrolled) {
	p := e.byName[event.Name]
	if p == nil {
		return
	}
	if p.Key != event.Key {
		e.startEpoch(p, wire.Announcement{Key: event.Key})
		p.proven = false
	}
	p.UID = ""
	p.Seeds = event.Seeds
	p.external = true
	p.reporter.Disable()
	e.invalidateRings()
}

// startEpoch discards every report by or about the peer. It leaves the peer's state as it is, because only proof changes that.
func (e *Evaluator) startEpoch(p *peer, announcement wire.Announcement) {
	if p.Epoch == 0 {
		e.invalidateRings()
	}
	e.dirty = true
	p.Epoch = announcement.Peer.Epoch
	p.Endpoint = announcement.Endpoint
	p.Key = announcement.Key
	p.session = newSession(e.now)
	p.reporter.AwaitAcceptance()
	p.writeDelays.Interrupt()
	p.machine.DropStreaks()
	for _, l := range slices.Concat(p.in, p.out) {
		l.discardReport()
	}
}
