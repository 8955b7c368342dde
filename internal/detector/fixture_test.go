package detector

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// fixture holds one detector, "n0", and plays its neighbours by hand with real keys.
type fixture struct {
	t *testing.T
	Driver
	now  time.Time
	keys map[membership.Name]wire.Key
	// out is what was sent and not yet taken, and writes what was stored.
	out                   []packetTo
	writes, pendingWrites []Write
	// answering names those that answer challenges during run.
	answering map[membership.Name]bool
	noRoute   bool
	// startedLookups holds the names that were looked up and not yet taken.
	startedLookups []membership.Name
	// hanging leaves writes in flight.
	hanging  bool
	sequence int64
}

type packetTo struct {
	wire.Packet
	to   netip.AddrPort
	size int
}

func name(i int) membership.Name { return membership.Name(fmt.Sprint("n", i)) }

func address(i int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 0, byte(i)}), 7947)
}

func (b *fixture) contact(i int) wire.Contact {
	if b.keys[name(i)] == nil {
		b.keys[name(i)] = wire.NewKey()
	}
	return wire.Contact{Name: name(i), UID: "uid", Epoch: 1, Endpoint: address(i), Key: b.keys[name(i)].Public()}
}

// newFixture assigns n1 to n<targets> as both targets and witnesses.
func newFixture(t *testing.T, targets int) *fixture {
	b := &fixture{t: t, now: time.Unix(1e9, 0), keys: map[membership.Name]wire.Key{}, answering: map[membership.Name]bool{}}
	self := b.contact(0)
	b.Detector = New(b.now, DefaultConfig(), Self{
		ID: self.ID, Endpoint: self.Endpoint, Signer: b.keys[self.Name], Verify: wire.Ed25519, Rand: rand.New(rand.NewPCG(1, 2)), MaxPacket: 1422,
		Send: func(to netip.AddrPort, packet []byte) error {
			p, err := wire.Parse(bytes.Clone(packet))
			if b.noRoute || err != nil {
				return errors.New("no route")
			}
			b.out = append(b.out, packetTo{p, to, len(packet)})
			return nil
		},
	})
	b.StartLookup = func(name membership.Name) { b.startedLookups = append(b.startedLookups, name) }
	b.StartWrite = func(w Write) { b.pendingWrites = append(b.pendingWrites, w) }
	a := wire.Assignment{Accepted: 1}
	for i := 1; i <= targets; i++ {
		a.Targets, a.Witnesses, b.answering[name(i)] = append(a.Targets, b.contact(i)), append(a.Witnesses, b.contact(i)), true
	}
	b.Assign(b.now, a)
	return b
}

func (b *fixture) take(kind wire.Kind) (taken []packetTo) {
	for _, p := range b.out {
		if p.Kind == kind {
			taken = append(taken, p)
		}
	}
	b.out = nil
	return taken
}

func (b *fixture) receive(from int, p wire.Packet, size int) membership.Fault {
	return b.Receive(b.now, address(from), p.Append(nil, size))
}

// answerTo is what the addressee of a challenge would sign.
func (b *fixture) answerTo(p packetTo) (from int, a wire.Answer) {
	from = int(p.to.Addr().As4()[3])
	c, err := wire.Decode[wire.Challenge](p.Payload)
	if err != nil {
		b.t.Fatal(err)
	}
	return from, wire.Answer{Target: b.contact(from).ID, Challenge: c, Nonce: p.Nonce, Time: membership.Stamp(b.now.UnixMicro()), MaxPacket: 1300}
}

func (b *fixture) reply(signer int, a wire.Answer, p packetTo) membership.Fault {
	b.contact(signer)
	return b.receive(signer, wire.Packet{Kind: wire.KindAnswer, Nonce: p.Nonce, Payload: wire.Seal(b.keys[name(signer)], a)}, p.size)
}

// run lets time pass, answering challenges and storing writes at once. What was sent stays in out.
func (b *fixture) run(span time.Duration) {
	for end := b.now.Add(span); !b.deadline.After(end) || b.now.Before(end); {
		if b.now = b.deadline; b.now.After(end) {
			b.now = end
			return
		}
		seen := len(b.out)
		b.Run(b.now, nil)
		for _, p := range b.out[seen:] {
			if p.Kind != wire.KindChallenge {
				continue
			}
			if from, a := b.answerTo(p); b.answering[name(from)] {
				b.now = b.now.Add(time.Microsecond)
				b.reply(from, a, p)
			}
		}
		b.store()
	}
}

// store finishes the writes that are due, and those that become due by that.
func (b *fixture) store() {
	for b.Run(b.now, func(time.Time) {}); len(b.pendingWrites) > 0; b.pendingWrites = b.pendingWrites[1:] {
		w := b.pendingWrites[0]
		b.writes = append(b.writes, w)
		if !b.hanging {
			b.Run(b.now, func(now time.Time) { b.FinishWrite(now, w, true) })
		}
	}
}

// takeLookup returns the oldest lookup that has started by now and has not been taken.
func (b *fixture) takeLookup(now time.Time) (name membership.Name, started bool) {
	if b.Run(now, func(time.Time) {}); len(b.startedLookups) == 0 {
		return "", false
	}
	name, b.startedLookups = b.startedLookups[0], b.startedLookups[1:]
	return name, true
}

// takeFailureReports returns the reports against a target among the writes, and forgets all writes.
func (b *fixture) takeFailureReports() (found []*wire.Report) {
	for _, w := range b.writes {
		if w.Report != nil && w.Report.Status.Against() {
			found = append(found, w.Report)
		}
	}
	b.writes = nil
	return found
}

// newSuccessReport is a true report by one neighbour of another.
func (b *fixture) newSuccessReport(observer, target int) wire.Report {
	b.sequence++
	o, t := b.contact(observer), b.contact(target)
	return wire.Report{
		Observer: o.ID, Target: t.ID, Sequence: b.sequence, Time: 1, Status: membership.StatusReachable, Route: membership.RouteDirect,
		Proof: wire.Seal(b.keys[t.Name], wire.Answer{Target: t.ID, Challenge: wire.Challenge{Observer: o.Name}}),
	}
}

func (b *fixture) gossip(from, depth int, r wire.Report) membership.Fault {
	return b.receive(from, wire.Gossip{{ChainDepth: depth, Report: wire.Seal(b.keys[r.Observer.Name], r)}}.Packet(), 0)
}

func (b *fixture) view(i int) PeerView {
	for _, v := range b.Peers(b.now) {
		if v.Contact.Name == name(i) {
			return v
		}
	}
	return PeerView{}
}
