package detector

import (
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// relayState is the streak of a link's relayed challenges during a silence.
type relayState struct {
	hits, misses int
	next         time.Time
}

// pendingRelay is a challenge that this prober passed on for a neighbour.
type pendingRelay struct {
	from  netip.AddrPort
	asked time.Time
	size  int
}

const maxPendingRelays = 1024

// askRelays runs beside the rounds that follow a miss, so it adds nothing to the time until a failure report.
func (d *Detector) askRelays(now time.Time, l *link) {
	if now.Before(l.relay.next) {
		return
	}
	if l.relay.misses >= d.config.Hysteresis.Demote {
		l.relay.hits = 0
	}
	l.relay.misses++
	if l.machine.State() != membership.Active {
		l.relay.next = now.Add(d.config.Interval - d.config.AttemptGap)
	}
	for _, helper := range d.sampleNeighbours(now, l.target.Name, d.config.Relays) {
		c, nonce := d.registerChallenge(now, l, laneRelay, 0)
		request := wire.RelayRequest{Challenge: c, Nonce: nonce, Target: l.target.Name, Endpoint: l.target.Endpoint}
		p := wire.Packet{Kind: wire.KindRelay, Nonce: nonce, Payload: wire.Seal(d.self.Signer, request)}
		_ = d.send(helper.contact.Endpoint, p, c.Room(l.target.Name)) // counts as a miss
	}
}

// relayChallenge passes on a known neighbour's challenge, in a packet no larger than the request.
func (d *Detector) relayChallenge(now time.Time, from netip.AddrPort, p wire.Packet, size int) membership.Fault {
	request, err := wire.Peek[wire.RelayRequest](p.Payload)
	if err != nil || !request.Challenge.Relayed || !wire.Probeable(request.Endpoint) || size < request.Challenge.Room(request.Target) {
		return membership.Malformed
	}
	asker := d.neighbours.findByName(request.Challenge.Observer)
	_, repeated := d.relaying[request.Nonce]
	switch {
	case asker == nil:
		return membership.UnknownPeer
	case repeated:
		return membership.Duplicate
	case len(d.relaying) >= maxPendingRelays:
		return membership.RateLimited
	case wire.Verify[wire.RelayRequest](d.self.Verify, asker.contact.Key, p.Payload) != nil:
		return membership.BadSignature
	}
	d.relaying[request.Nonce] = pendingRelay{from: from, asked: now, size: size}
	_ = d.send(request.Endpoint, request.Challenge.Packet(request.Nonce), request.Challenge.Room(request.Target))
	return ""
}

// forwardAnswer returns an answer to the neighbour that asked for it, which checks the signature.
func (d *Detector) forwardAnswer(p wire.Packet) bool {
	e, ok := d.relaying[p.Nonce]
	if !ok || p.Size() > e.size {
		return false
	}
	d.relaying[p.Nonce] = pendingRelay{asked: e.asked} // stays, so that a replayed request is refused
	_ = d.send(e.from, p, 0)
	return true
}
