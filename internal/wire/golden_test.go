package wire_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"flag"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

var update = flag.Bool("update", false, "rewrite testdata/*.hex; peers of the last release must still read the new bytes")

func keyFrom(seed byte) wire.Key {
	return wire.Key(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
}

var (
	observerKey, targetKey = keyFrom(1), keyFrom(2)

	observer = wire.Contact{Name: "a", UID: "uid-a", Epoch: 2, Key: observerKey.Public()}
	target   = wire.Contact{Name: "b", UID: "uid-b", Epoch: 3, Key: targetKey.Public()}
	backend  = membership.Backend{
		State: membership.BackendDegraded, Message: "slow", Models: []string{"llama"}, MoreModels: 1,
		GPUs: []membership.GPU{{Name: "H200", Count: 8, MemoryMiB: 143771}},
	}

	challenge    = wire.Challenge{Observer: "a", Verification: 7, Relayed: true}
	announcement = wire.Announcement{Peer: observer.ID, Endpoint: netip.MustParseAddrPort("10.42.1.7:7947"), Key: observer.Key}
	answer       = wire.Answer{Target: target.ID, Challenge: challenge, Nonce: 0x0102030405060708, Time: 1767225600e6, MaxPacket: 1422, Backend: backend}
	relay        = wire.RelayRequest{Challenge: challenge, Nonce: 9, Target: "b", Endpoint: netip.MustParseAddrPort("[fd00::7]:7947")}
	heartbeat    = wire.Heartbeat{Peer: observer.ID, Time: 1767225601e6, Verification: 7, ReceivesChallenges: true, Backend: backend}
	report       = wire.Report{
		Observer: observer.ID, Target: target.ID, Sequence: 4, Time: 1767225602e6, Nonce: 5,
		Status: membership.StatusTimeout, Route: membership.RouteRelay, Streak: 3, Latency: time.Millisecond, Loss: 20,
		LargeLost: true, Inbound: true, Clean: true, Window: 2500 * time.Millisecond, Verification: 7, Proof: wire.Seal(targetKey, answer),
	}
)

// golden checks that got is what earlier builds wrote.
func golden(t *testing.T, name string, got []byte) {
	t.Helper()
	g, path := NewWithT(t), filepath.Join("testdata", name+".hex")
	if *update {
		g.Expect(os.WriteFile(path, []byte(hex.EncodeToString(got)+"\n"), 0o644)).To(Succeed())
	}
	expected, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(hex.EncodeToString(got)).To(Equal(strings.TrimSpace(string(expected))), name)
}

func goldenMessage[M wire.Message](t *testing.T, name string, m M) {
	t.Helper()
	signed := wire.Seal(observerKey, m)
	golden(t, name, signed)
	NewWithT(t).Expect(wire.Open[M](wire.Ed25519, observer.Key, signed)).To(Equal(m))
}

func TestGoldenBytes(t *testing.T) {
	goldenMessage(t, "announcement", announcement)
	goldenMessage(t, "answer", answer)
	goldenMessage(t, "relay", relay)
	goldenMessage(t, "report", report)
	goldenMessage(t, "heartbeat", heartbeat)
	golden(t, "challenge", challenge.Packet(answer.Nonce).Append(nil, 32))
	forwarded := report
	forwarded.Announcement, forwarded.APIDisconnected, forwarded.ProxyWriter = wire.Seal(observerKey, announcement), true, "c"
	golden(t, "gossip", wire.Gossip{{ChainDepth: 1, Report: wire.Seal(observerKey, forwarded)}}.Packet().Append(nil, 0))
	golden(t, "locate", wire.Locate{Name: "b", Asker: forwarded.Announcement}.Packet().Append(nil, 0))
	NewWithT(t).Expect([]wire.Kind{
		wire.KindChallenge, wire.KindAnswer, wire.KindRelay, wire.KindKeepalive, wire.KindGossip, wire.KindLocate, wire.KindLocated,
	}).To(Equal([]wire.Kind{1, 2, 3, 4, 5, 6, 7}))
}
