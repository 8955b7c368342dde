package wire_test

import (
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

func TestParse(t *testing.T) {
	g, p := NewWithT(t), challenge.Packet(42)
	for _, size := range []int{0, p.Size(), 1400, wire.MaxPacket} {
		datagram := p.Append(nil, size)
		g.Expect(datagram).To(HaveLen(max(size, p.Size())))
		g.Expect(wire.Parse(datagram)).To(Equal(p))
	}
	refusal := func(datagram []byte) error {
		_, err := wire.Parse(datagram)
		return err
	}
	whole := p.Append(nil, 0)
	for cut := range whole {
		g.Expect(refusal(whole[:cut])).To(MatchError(wire.ErrMalformed), "cut at %d", cut)
	}
	g.Expect(refusal(slices.Concat([]byte{whole[0] + 1}, whole[1:]))).To(MatchError(wire.ErrMalformed))
	g.Expect(refusal(p.Append(nil, wire.MaxPacket+1))).To(MatchError(wire.ErrOversized))
}

func TestNoAnswerIsLargerThanItsChallenge(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("x", 300)
	gpus := slices.Repeat([]membership.GPU{{Name: long, Count: math.MaxInt32, MemoryMiB: math.MaxInt32}}, 9)
	backends := []membership.Backend{{State: membership.BackendState(long), Message: long, GPUs: gpus}}
	for length := range 130 {
		backends = append(backends, membership.Backend{Models: slices.Repeat([]string{long[:length]}, 600)})
	}
	for _, b := range backends {
		b.Models, b.MoreModels = append(b.Models, "123456"), 1<<30
		for _, name := range []membership.Name{"a", membership.Name(long[:253])} {
			c := wire.Challenge{Observer: name, Verification: math.MaxInt64, Relayed: true}
			id := wire.ID{Name: name, UID: "0b0e2b0a-5f3c-4c57-9d0c-7e1c1f6a2d44", Epoch: math.MaxInt64}
			signed := wire.Seal(targetKey, wire.Answer{
				Target: id, Challenge: c, Nonce: math.MaxUint64, Time: math.MaxInt64, MaxPacket: wire.MaxPacket, Backend: b.Bounded(),
				Throttled: true, CannotConnect: true, SelfChecks: membership.SelfChecks{ClusterIP: membership.CheckFailed, DNS: membership.CheckFailed},
			})
			g.Expect(wire.Packet{Payload: signed}.Size()).To(BeNumerically("<=", c.Room(name)))
			g.Expect(c.Room(name)).To(BeNumerically("<=", 1280-48), "it must pass the smallest IPv6 MTU whole")

			_, err := wire.Peek[wire.Answer](signed)
			g.Expect(err).NotTo(HaveOccurred())
		}
	}
}

func TestProbeable(t *testing.T) {
	for endpoint, expected := range map[string]bool{
		"10.42.1.7:7947": true, "[fd00::7]:7947": true, "127.0.0.1:1": true, "[::1]:1": true,
		"10.42.1.7:0": false, "0.0.0.0:1": false, "[::]:1": false, "255.255.255.255:1": false, "224.0.0.1:1": false,
		"[ff02::1]:1": false, "[::ffff:224.0.0.1]:1": false, "169.254.0.9:1": false, "[fd00::7%eth0]:1": false,
	} {
		NewWithT(t).Expect(wire.Probeable(netip.MustParseAddrPort(endpoint))).To(Equal(expected), endpoint)
	}
	NewWithT(t).Expect(wire.Probeable(netip.AddrPort{})).To(BeFalse())
}
