package detector

import (
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// forwarded returns the depths at which others' claims were sent to n1.
func (b *fixture) forwarded() (depths []int) {
	b.run(time.Second)
	for _, p := range b.take(wire.KindGossip) {
		entries, _ := wire.Decode[wire.Gossip](p.Payload)
		for _, r := range entries {
			if report, _ := wire.Peek[wire.Report](r.Report); report.Observer.Name != "n0" && p.to == address(1) {
				depths = append(depths, r.ChainDepth)
			}
		}
	}
	return depths
}

// answerLookups answers key lookups at once for a while, as a store that has every peer or none.
func (b *fixture) answerLookups(span time.Duration, exists bool) {
	for end := b.now.Add(span); b.now.Before(end); b.run(time.Millisecond) {
		if expected, due := b.takeLookup(b.now); due {
			var found *wire.Contact
			for i := 0; exists && found == nil; i++ {
				if name(i) == expected {
					found = new(b.contact(i))
				}
			}
			b.FinishLookup(b.now, expected, found, nil)
		}
	}
}

func TestAClaimIsForwardedOnceAndNoDeeperThanTwo(t *testing.T) {
	b := newFixture(t, 4)
	r := b.newSuccessReport(2, 3)
	b.gossip(2, 1, r)
	b.gossip(4, 1, r)
	if got := b.forwarded(); len(got) != 1 || got[0] != 2 {
		t.Errorf("forwarded at depths %v", got)
	}
	b.gossip(2, 2, b.newSuccessReport(4, 3))
	if fault := b.gossip(2, 3, b.newSuccessReport(1, 3)); fault != membership.Invalid {
		t.Errorf("depth 3: %q", fault)
	}
	if got := b.forwarded(); len(got) > 0 || b.view(3).Witnesses != 3 {
		t.Errorf("forwarded at depths %v, with %d witnesses", got, b.view(3).Witnesses)
	}
}

func TestAForwarderCanNeitherAlterAClaimNorRaiseItsScore(t *testing.T) {
	b := newFixture(t, 4)
	r := b.newSuccessReport(2, 3)
	if fault := b.receive(4, wire.Gossip{{ChainDepth: 1, Report: wire.Seal(b.keys["n4"], r)}}.Packet(), 0); fault != membership.BadSignature {
		t.Errorf("signed by the forwarder: %q", fault)
	}
	ghost := b.newSuccessReport(2, 3)
	ghost.Proof = b.newSuccessReport(4, 3).Proof
	if fault := b.gossip(2, 1, ghost); fault != membership.BadProof {
		t.Errorf("with another's proof: %q", fault)
	}
	for _, selectProxyWriter := range []int{1, 2, 4} {
		b.gossip(selectProxyWriter, 1, r)
	}
	if v := b.view(3); v.Witnesses != 1 || v.Factors.Proof != membership.ProofRelayed {
		t.Errorf("got %+v", v)
	}
}

func TestGossipAloneCondemnsNobody(t *testing.T) {
	b := newFixture(t, 2)
	b.gossip(1, 1, b.newSuccessReport(1, 7))
	b.answerLookups(time.Second, true)
	failureReport := b.newSuccessReport(1, 7)
	failureReport.Status, b.answering["n7"] = membership.StatusTimeout, true
	b.gossip(1, 1, failureReport)
	if b.run(3 * time.Second); !b.view(7).Ready {
		t.Fatalf("a peer that answers is %+v", b.view(7))
	}
	b.answering["n7"] = false
	if b.run(5 * time.Second); b.view(7).State != membership.Suspect {
		t.Errorf("a peer that does not is %+v", b.view(7))
	}
}

func TestNoNeighbourFillsAView(t *testing.T) {
	b := newFixture(t, 5)
	introduce := func(via int) {
		for i := range 20 {
			b.answering[name(via*20+i)] = true
			b.gossip(via, 1, b.newSuccessReport(via, via*20+i))
		}
		b.answerLookups(5*time.Second, true)
	}
	if introduce(1); len(b.Peers(b.now)) != 5+10 {
		t.Errorf("one neighbour brought %d peers", len(b.Peers(b.now))-5)
	}
	for i := 1; i <= 5; i++ {
		b.answering[name(i)] = false
	}
	b.run(5 * time.Second)
	volunteers := 0
	for _, l := range b.links {
		if l.role == volunteer {
			volunteers++
		}
	}
	if volunteers != 2 {
		t.Errorf("%d of them fill the active view", volunteers)
	}
	for via := 2; via <= 5; via++ {
		introduce(via)
	}
	if room := b.passiveRoom(); room != 0 {
		t.Errorf("the passive view has room for %d", room)
	}
	b.run(b.config.PassiveTTL)
	if room := b.passiveRoom(); room != b.config.PassiveView {
		t.Errorf("after the TTL it has room for %d", room)
	}
}

func TestTheActiveViewNeedsTwoWitnessesAndKeepsAPeerOnLess(t *testing.T) {
	b := newFixture(t, 2)
	if b.run(5 * time.Second); b.view(1).Active || !b.view(1).Ready {
		t.Fatalf("on this prober's word alone: %+v", b.view(1))
	}
	b.gossip(2, 1, b.newSuccessReport(2, 1))
	if b.run(10 * time.Minute); !b.view(1).Active || b.view(1).Witnesses != 1 {
		t.Fatalf("after the second witness has expired: %+v", b.view(1))
	}
	b.answering["n1"] = false
	if b.run(4 * time.Second); b.view(1).Active {
		t.Errorf("when silent: %+v", b.view(1))
	}
}

func TestADeletedPeerIsForgotten(t *testing.T) {
	b := newFixture(t, 2)
	b.answering["n7"] = true
	b.gossip(1, 1, b.newSuccessReport(1, 7))
	b.answerLookups(time.Second, true)
	b.Assign(b.now, wire.Assignment{Accepted: 1, Targets: []wire.Contact{b.contact(1)}})
	if b.answerLookups(time.Second, false); b.view(2).State != "" || !b.view(7).Ready {
		t.Errorf("got %+v", b.Peers(b.now))
	}
	if b.answerLookups(b.config.Scoring.Overdue, false); b.view(7).State != "" {
		t.Errorf("one known from gossip is still %+v", b.view(7))
	}
}

func TestProxyWritesNeedARequest(t *testing.T) {
	b := newFixture(t, 3)
	for writer, expected := range map[membership.Name]int{"n0": 1, "": 1, "n3": 0} {
		r := b.newSuccessReport(1, 2)
		r.APIDisconnected, r.ProxyWriter, b.writes = true, writer, nil
		b.gossip(1, 1, r)
		if b.store(); len(b.writes) != expected || expected == 1 && b.writes[0].ChainDepth != 1 {
			t.Errorf("proxy writer %q: wrote %+v", writer, b.writes)
		}
	}
}

func TestAnExternalPeerIsFollowedOnlyOnItsOwnSignature(t *testing.T) {
	b := newFixture(t, 0)
	mac := wire.Contact{Name: "n5", Key: b.contact(5).Key}
	b.Assign(b.now, wire.Assignment{Accepted: 1, Targets: []wire.Contact{mac}})
	announce := func(signer, at int, epoch membership.Epoch) membership.Fault {
		a := wire.Announcement{Peer: wire.ID{Name: "n5", Epoch: epoch}, Endpoint: address(at), Key: b.contact(signer).Key}
		return b.receive(at, wire.Packet{Kind: wire.KindLocated, Payload: wire.Seal(b.keys[name(signer)], a)}, 0)
	}
	if lost := b.Lost(); len(lost) != 1 {
		t.Fatalf("lost: %v", lost)
	}
	got := []membership.Fault{announce(6, 6, 9), announce(5, 7, 2), announce(5, 8, 1)}
	if got[0] != membership.BadSignature || got[1] != "" || got[2] != membership.SupersededEpoch || b.view(5).Contact.Endpoint != address(7) {
		t.Errorf("got %q, and %+v", got, b.view(5))
	}
}
