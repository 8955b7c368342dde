package detector

import (
	"errors"
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

const maxForgeries = 2

// Receive takes one datagram and returns why it was dropped, or "" if it was not.
// Cheap checks come first: junk costs no signature and no decoding.
func (d *Detector) Receive(now time.Time, from netip.AddrPort, datagram []byte) membership.Fault {
	d.detectStall(now)
	p, err := wire.Parse(datagram)
	switch {
	case errors.Is(err, wire.ErrOversized):
		return membership.Oversized
	case err != nil:
		return membership.Malformed
	}
	source := d.neighbours.at(from)
	var fault membership.Fault
	switch {
	case p.Kind == wire.KindAnswer: // outside the budget: only a guessed nonce costs anything
		fault = d.receiveAnswer(now, p, len(datagram))
	case !d.neighbours.allow(now, source):
		fault = membership.RateLimited
	case p.Kind == wire.KindChallenge:
		fault = d.answerChallenge(now, from, p, len(datagram))
	case p.Kind == wire.KindRelay:
		fault = d.relayChallenge(now, from, p, len(datagram))
	case p.Kind == wire.KindGossip:
		fault = d.receiveGossip(now, from, p)
	case p.Kind == wire.KindLocate:
		fault = d.receiveLocate(now, from, p, len(datagram))
	case p.Kind == wire.KindLocated:
		fault = d.handleAnnouncement(now, from, p.Payload)
	case p.Kind != wire.KindKeepalive:
		fault = membership.Malformed
	}
	if fault == "" {
		source.handleGossipEntry(now)
	}
	return fault
}

func (d *Detector) answerChallenge(now time.Time, from netip.AddrPort, p wire.Packet, size int) membership.Fault {
	c, err := wire.Decode[wire.Challenge](p.Payload)
	room := c.Room(d.self.ID.Name)
	if err != nil || size < room {
		return membership.Malformed
	}
	if e := d.table.byName[c.Observer]; e != nil && e.contact.Endpoint == from {
		e.probesUs = now
	}
	reply := wire.Packet{Kind: wire.KindAnswer, Nonce: p.Nonce, Payload: wire.Seal(d.self.Signer, wire.Answer{
		Target: d.self.ID, Challenge: c, Nonce: p.Nonce, Time: d.nextStamp(now),
		MaxPacket: d.self.MaxPacket, Backend: d.backend, Throttled: d.isThrottled(now), SelfChecks: d.selfChecks,
		CannotConnect: d.hadWidespreadConnectionFailure(now),
	})}
	if size == room { // only a padded challenge gets a padded answer
		size = 0
	}
	_ = d.send(from, reply, size) // the challenger counts the miss
	return ""
}

func (d *Detector) receiveAnswer(now time.Time, p wire.Packet, size int) membership.Fault {
	a, ok := d.pending[p.Nonce]
	if !ok {
		if d.forwardAnswer(p) {
			return ""
		}
		return membership.Unsolicited
	}
	answer, fault := d.checkAnswer(a, p, size)
	if fault != "" {
		a.forgeries++
		d.pending[p.Nonce] = a
		if a.forgeries > maxForgeries {
			delete(d.pending, p.Nonce)
		}
		if e := d.table.byName[a.link.target.Name]; fault == membership.UnknownEpoch && e != nil && e.contact.IsExternal() && a.forgeries == 1 {
			d.sendLocate(e, e.contact.Endpoint, membership.RouteDirect) // it has restarted
		}
		return fault
	}
	l := a.link
	d.deletePending(l, a.lane)
	switch a.lane {
	case laneSmall:
		l.keepProof(now, p.Payload, answer)
		d.handleAnsweredRound(now, a)
	case laneRelay:
		l.keepProof(now, p.Payload, answer)
		l.relay.hits, l.relay.misses = l.relay.hits+1, 0
	case laneLarge:
		d.handleAnsweredLargeRound(l)
	}
	d.writer.dirty = true
	d.enqueueOwnReports(now)
	d.updateDeadline()
	return ""
}

func (d *Detector) checkAnswer(a attempt, p wire.Packet, size int) (wire.Answer, membership.Fault) {
	const mostExtra = 256 // room for a newer peer's fields, while a report stays within its limit
	target := a.link.target
	answer, err := wire.Peek[wire.Answer](p.Payload)
	switch {
	case p.Size() > a.challenge.Room(target.Name)+mostExtra:
		return answer, membership.Oversized
	case err != nil || a.lane == laneLarge && size < d.getPaddedSize(a.link):
		return answer, membership.Malformed
	case answer.Nonce != p.Nonce || answer.Challenge != a.challenge:
		return answer, membership.Replayed
	}
	if r := wire.CheckID("answer", answer.Target, target.ID); r != nil {
		return answer, r.Fault
	}
	if wire.Verify[wire.Answer](d.self.Verify, target.Key, p.Payload) != nil {
		return answer, membership.BadSignature
	}
	return answer, ""
}
