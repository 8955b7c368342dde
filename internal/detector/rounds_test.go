package detector

import (
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

func TestTheThirdMissWritesOneCleanFailureReport(t *testing.T) {
	b := newFixture(t, 3)
	b.run(5 * time.Second)
	b.answering["n1"] = false
	b.run(1100 * time.Millisecond)
	if early := b.takeFailureReports(); len(early) > 0 {
		t.Fatalf("reported a failure before three rounds could fail: %+v", early[0])
	}
	b.run(700 * time.Millisecond)
	got := b.takeFailureReports()
	if len(got) != 1 || got[0].Target.Name != "n1" || got[0].Streak != 3 || !got[0].Clean || got[0].Status != membership.StatusTimeout {
		t.Fatalf("got %+v", got)
	}
	b.run(8 * time.Second)
	if len(b.writes) > 1 {
		t.Errorf("a growing streak caused %d writes", len(b.writes))
	}
}

func TestAnObserverThatLosesAllTargetsWritesNoCleanReport(t *testing.T) {
	b := newFixture(t, 3)
	b.run(5 * time.Second)
	b.noRoute = true
	b.run(3 * time.Second)
	got := b.takeFailureReports()
	if len(got) < 3 {
		t.Fatalf("got %d failure reports", len(got))
	}
	for _, r := range got {
		if r.Clean || r.Status != membership.StatusUnreachable {
			t.Errorf("got %+v", r)
		}
	}
}

func TestAStalledProberDropsItsStreaks(t *testing.T) {
	b := newFixture(t, 1)
	b.run(5 * time.Second)
	b.answering["n1"] = false
	for b.links[0].misses < 2 {
		b.run(10 * time.Millisecond)
	}
	b.now = b.now.Add(time.Minute)
	b.tick(b.now)
	b.run(1100 * time.Millisecond)
	if got := b.takeFailureReports(); len(got) > 0 {
		t.Fatalf("counted misses from before the stall: %+v", got[0])
	}
	b.run(200 * time.Millisecond)
	if len(b.takeFailureReports()) != 1 {
		t.Error("reported no failure after three fresh misses")
	}
}

func TestAStallDoesNotRepeatAFailureReport(t *testing.T) {
	b := newFixture(t, 1)
	b.run(5 * time.Second)
	b.answering["n1"] = false
	b.run(3 * time.Second)
	if len(b.takeFailureReports()) != 1 {
		t.Fatal("reported no failure")
	}
	b.now = b.now.Add(time.Second)
	b.tick(b.now)
	b.run(3 * time.Second)
	if got := b.takeFailureReports(); len(got) > 0 {
		t.Errorf("wrote %+v", got[0])
	}
}

func TestALateAnswerCounts(t *testing.T) {
	b := newFixture(t, 1)
	b.answering["n1"] = false
	b.run(1200 * time.Millisecond)
	first := b.take(wire.KindChallenge)[0]
	from, a := b.answerTo(first)
	if fault := b.reply(from, a, first); fault != "" || b.links[0].misses != 0 {
		t.Errorf("fault %q, misses %d", fault, b.links[0].misses)
	}
	if fault := b.reply(from, a, first); fault != membership.Unsolicited {
		t.Errorf("its duplicate: %q", fault)
	}
}

func TestOnlyTheTargetsOwnFreshSignatureIsProof(t *testing.T) {
	for fault, spoil := range map[membership.Fault]func(*wire.Answer) (signer int){
		membership.BadSignature:    func(*wire.Answer) int { return 2 },
		membership.WrongPeer:       func(a *wire.Answer) int { a.Target.Name = "n2"; return 2 },
		membership.Replayed:        func(a *wire.Answer) int { a.Nonce++; return 1 },
		membership.UnknownEpoch:    func(a *wire.Answer) int { a.Target.Epoch++; return 1 },
		membership.SupersededEpoch: func(a *wire.Answer) int { a.Target.UID = "earlier"; return 1 },
	} {
		b := newFixture(t, 1)
		b.tick(b.now)
		p := b.take(wire.KindChallenge)[0]
		_, a := b.answerTo(p)
		signer := spoil(&a)
		if got := b.reply(signer, a, p); got != fault || b.view(1).Ready {
			t.Errorf("got %q, expected %q", got, fault)
		}
	}
}

func TestIdleWritesTakeTurns(t *testing.T) {
	b := newFixture(t, 5)
	b.run(20 * time.Second)
	b.writes = nil
	b.run(100 * time.Second)
	count := map[membership.Name]int{}
	for _, w := range b.writes {
		count[w.Report.Target.Name]++
	}
	for i := 1; i <= 5; i++ {
		if count[name(i)] != 2 {
			t.Fatalf("writes in 100 s: %v", count)
		}
	}
}

func TestPadsToTheSmallerMTU(t *testing.T) {
	b := newFixture(t, 1)
	b.run(10 * time.Second)
	sizes := map[int]int{}
	for _, p := range b.take(wire.KindChallenge) {
		sizes[p.size]++
	}
	if len(sizes) != 2 || sizes[1300] < 3 {
		t.Errorf("challenges by size: %v", sizes)
	}
}

func TestLossDegradesAtTwentyPercentAndClearsAtTen(t *testing.T) {
	c := DefaultConfig()
	q := quality{lost: make([]int, c.LossWindow)}
	for round := 1; round <= 50; round++ {
		lost := 0
		if round <= 10 {
			lost = 1
		}
		q.add(&c, lost, 0, time.Millisecond)
		if expected := 10 <= round && round < 46; q.degraded() != expected {
			t.Errorf("round %d at %d%%: degraded is %t", round, q.loss(), q.degraded())
		}
	}
}

func TestOneStallIsNotASlowLink(t *testing.T) {
	c := DefaultConfig()
	q := quality{lost: make([]int, c.LossWindow)}
	q.add(&c, 0, 0, time.Millisecond)
	if q.add(&c, 0, 0, 3*time.Second); q.degraded() {
		t.Error("degraded by one slow answer")
	}
	for range 12 {
		q.add(&c, 0, 0, 400*time.Millisecond)
	}
	if !q.degraded() {
		t.Error("not degraded at 400 ms")
	}
}
