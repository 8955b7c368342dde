package detector

import (
	"errors"
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// newProxyRequest returns the targets of the reports that this prober has asked its neighbours to write.
func (b *fixture) newProxyRequest() map[membership.Name]bool {
	targets := map[membership.Name]bool{}
	for _, p := range b.take(wire.KindGossip) {
		entries, _ := wire.Decode[wire.Gossip](p.Payload)
		for _, gossipEntry := range entries {
			if r, _ := wire.Peek[wire.Report](gossipEntry.Report); r.APIDisconnected {
				targets[r.Target.Name] = true
			}
		}
	}
	return targets
}

func TestWhileWritesHangOnlyFailureReportsAreProxied(t *testing.T) {
	b := newFixture(t, 5)
	b.hanging = true
	b.run(5 * time.Second)
	if len(b.writes) != 1 || len(b.newProxyRequest()) != 0 {
		t.Fatalf("%d first reports are in flight, or some were to be proxied", len(b.writes))
	}
	first := b.writes[0]
	b.answering["n5"] = false
	b.run(5 * time.Second)
	if asked := b.newProxyRequest(); len(b.takeFailureReports()) != 1 || len(asked) != 1 || !asked["n5"] {
		t.Fatalf("the failure report was not written, or not proxied alone: %v", asked)
	}
	b.FinishWrite(b.now, first, false)
	b.run(time.Second)
	if asked := b.newProxyRequest(); len(asked) != 5 {
		t.Errorf("once writes fail, all must be proxied: %v", asked)
	}
}

// awaitWrite returns the time of the next write.
func (b *fixture) awaitWrite() time.Time {
	for b.writes = nil; len(b.writes) == 0; {
		b.run(100 * time.Millisecond)
	}
	return b.now
}

func TestNewsTakesThePlaceOfANearRefreshAndKeepsTheCycle(t *testing.T) {
	for _, c := range []struct{ crash, refresh time.Duration }{{time.Second, 10 * time.Second}, {6 * time.Second, 20 * time.Second}} {
		b := newFixture(t, 5)
		b.run(20 * time.Second)
		last := b.awaitWrite()
		b.run(c.crash)
		b.answering["n5"] = false
		if b.awaitWrite(); len(b.takeFailureReports()) != 1 {
			t.Fatal("no failure report came first")
		}
		if gap := b.awaitWrite().Sub(last); gap.Round(time.Second) != c.refresh {
			t.Errorf("with a crash %s after a refresh, the next came after %s", c.crash, gap)
		}
	}
}

func TestASlowProxyWriteDropsTheQueuedOnes(t *testing.T) {
	b := newFixture(t, 4)
	b.run(5 * time.Second)
	b.writes, b.hanging = nil, true
	for target := 2; target <= 4; target++ {
		r := b.newSuccessReport(1, target)
		r.APIDisconnected = true
		b.gossip(1, 1, r)
	}
	b.run(2 * time.Second)
	b.FinishWrite(b.now, b.writes[0], true)
	if b.store(); len(b.writes) != 1 {
		t.Errorf("proxied %d", len(b.writes))
	}
}

func TestRefreshesThatFailAreStillMadeOneAtATime(t *testing.T) {
	b := newFixture(t, 5)
	a := b.assignment
	for i := range a.Targets {
		a.Targets[i].Verification = 7
	}
	b.Assign(b.now, a)
	b.run(5 * time.Second)
	b.hanging, b.writes = true, nil
	for range 6 {
		b.run(25 * time.Second)
		if len(b.writes) != 1 {
			t.Fatalf("%d writes are in flight", len(b.writes))
		}
		b.FinishWrite(b.now, b.writes[0], false)
		b.writes = nil
	}
}

func TestASlowStoreGetsARestFromRefreshes(t *testing.T) {
	b := newFixture(t, 2)
	b.run(20 * time.Second)
	b.hanging = true
	last := b.awaitWrite()
	b.run(8 * time.Second)
	b.FinishWrite(b.now, b.writes[0], true)
	if gap := b.awaitWrite().Sub(last); gap.Round(time.Second) != 20*time.Second {
		t.Errorf("the next refresh came after %s", gap)
	}
}

func TestALookupWaitsForTheProbersOwnWrite(t *testing.T) {
	b := newFixture(t, 2)
	b.hanging = true
	b.awaitWrite()
	b.gossip(1, 1, b.newSuccessReport(1, 7))
	b.run(lookupEvery)
	if _, due := b.takeLookup(b.now); due {
		t.Error("did not wait")
	}
	b.hanging = false
	for _, write := range b.writes {
		b.FinishWrite(b.now, write, true)
	}
	b.run(2 * lookupEvery)
	if _, due := b.takeLookup(b.now); !due {
		t.Error("did not follow")
	}
}

func TestLookupsYieldToASlowStore(t *testing.T) {
	for _, outcome := range []error{nil, errors.New("too many requests")} {
		b := newFixture(t, 2)
		b.gossip(1, 1, b.newSuccessReport(1, 7))
		b.gossip(1, 1, b.newSuccessReport(1, 8))
		expected, _ := b.takeLookup(b.now)
		b.run(100 * time.Millisecond)
		b.FinishLookup(b.now, expected, new(b.contact(7)), outcome)
		for _, step := range []struct {
			wait time.Duration
			due  bool
		}{{9 * time.Second, false}, {2 * time.Second, true}} {
			b.run(step.wait)
			if _, due := b.takeLookup(b.now); due != step.due {
				t.Errorf("%v, after %s more: due is %t", outcome, step.wait, due)
			}
		}
	}
}
