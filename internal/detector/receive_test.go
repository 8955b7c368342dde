package detector

import (
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

var unknown99 = wire.Challenge{Observer: "n99"}

func TestAnswersAnyoneButNeverAmplifies(t *testing.T) {
	b := newFixture(t, 1)
	room := unknown99.Room("n0")
	for _, size := range []int{room, room + 1, 1422} {
		if fault := b.receive(99, unknown99.Packet(1), size); fault != "" {
			t.Fatal(fault)
		}
		if got := b.take(wire.KindAnswer)[0].size; got > size || size > room && got != size {
			t.Errorf("answered %d bytes with %d", size, got)
		}
	}
	if fault := b.receive(99, unknown99.Packet(1), room-1); fault != membership.Malformed || len(b.out) > 0 {
		t.Errorf("a short challenge: %q, %d packets sent", fault, len(b.out))
	}
}

func TestUnknownSourcesShareOneBudgetAndCannotSpendANeighbours(t *testing.T) {
	b := newFixture(t, 1)
	room := unknown99.Room("n0")
	for i := range 1000 {
		b.receive(10+i%200, unknown99.Packet(1), room)
	}
	if got := len(b.take(wire.KindAnswer)); got != 200 {
		t.Errorf("answered %d of a burst", got)
	}
	if fault := b.receive(1, unknown99.Packet(1), room); fault != "" {
		t.Errorf("a neighbour: %q", fault)
	}
}

func TestTheRateAdapts(t *testing.T) {
	b := newFixture(t, 1)
	for _, step := range []struct{ seconds, backlog, expected int }{
		{29, 0, 100}, {3, 0, 110}, {60, 50, 110}, {5, 101, 110}, {1, 101, 90}, {60, 101, 50}, {1000, 9, 200},
	} {
		for range step.seconds {
			b.now = b.now.Add(time.Second)
			b.Backlog(b.now, step.backlog)
		}
		if got := b.Rate(); got != step.expected || int(b.neighbours.list[0].budget.Limit()) != got {
			t.Fatalf("after %+v the rate is %d", step, got)
		}
	}
}

func TestRelaysOnlyForANeighbourAndOnlyOnce(t *testing.T) {
	b := newFixture(t, 2)
	ask := func(observer, signer int) membership.Fault {
		b.contact(signer)
		r := wire.RelayRequest{Challenge: wire.Challenge{Observer: name(observer), Relayed: true}, Nonce: 7, Target: "n5", Endpoint: address(5)}
		return b.receive(observer, wire.Packet{Kind: wire.KindRelay, Payload: wire.Seal(b.keys[name(signer)], r)}, r.Challenge.Room("n5"))
	}
	if unknown, forged := ask(9, 9), ask(1, 2); unknown != membership.UnknownPeer || forged != membership.BadSignature || len(b.out) > 0 {
		t.Fatalf("got %q and %q, and sent %d packets", unknown, forged, len(b.out))
	}
	if fault := ask(1, 1); fault != "" {
		t.Fatal(fault)
	}
	p := b.take(wire.KindChallenge)[0]
	from, a := b.answerTo(p)
	b.reply(from, a, p)
	b.reply(from, a, p)
	if back := b.take(wire.KindAnswer); from != 5 || len(back) != 1 || back[0].to != address(1) {
		t.Errorf("challenged n%d and passed back %+v", from, back)
	}
	if fault := ask(1, 1); fault != membership.Duplicate {
		t.Errorf("a replayed request: %q", fault)
	}
}

func FuzzReceive(f *testing.F) {
	f.Add(unknown99.Packet(1).Append(nil, unknown99.Room("n0")))
	f.Add(wire.Locate{Name: "n1"}.Packet().Append(nil, wire.LocateSize))
	f.Add(wire.Gossip{{ChainDepth: 1, Report: wire.Seal(wire.NewKey(), wire.Report{Observer: wire.ID{Name: "n1"}})}}.Packet().Append(nil, 0))
	f.Add(wire.Packet{Kind: wire.KindRelay, Payload: wire.Seal(wire.NewKey(), wire.RelayRequest{Endpoint: address(5)})}.Append(nil, 900))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		b := newFixture(t, 1)
		b.Receive(b.now, address(1), datagram)
		sent := 0
		for _, p := range b.out {
			sent += p.size
		}
		if sent > len(datagram) || b.view(1).Ready {
			t.Errorf("%d bytes without a key caused %d to be sent, and the view %+v", len(datagram), sent, b.view(1))
		}
	})
}
