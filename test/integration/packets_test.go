package integration

import (
	"crypto/rand"
	"net"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/wire"
	"github.com/peerwatch/peerwatch/test/local"
)

var _ = Describe("A prober", Ordered, ContinueOnFailure, func() {
	var (
		toC  net.Conn
		past history
	)
	challenge := wire.Challenge{Observer: "a"}
	question := challenge.Packet(1).Append(nil, challenge.Room("c"))
	ask := func() (answer []byte) {
		GinkgoHelper()
		answer = make([]byte, wire.MaxPacket)
		must(toC.Write(question))
		Expect(toC.SetReadDeadline(time.Now().Add(time.Minute))).To(Succeed())
		return answer[:must(toC.Read(answer))]
	}
	forgedRelay := func() []byte {
		c := wire.Challenge{Observer: "a", Relayed: true}
		b := convert.DecodeContact(must(peer("a")).Status.Targets[0])
		request := wire.RelayRequest{Challenge: c, Nonce: 2, Target: b.Name, Endpoint: b.Endpoint}
		return wire.Packet{Kind: wire.KindRelay, Nonce: 2, Payload: wire.Seal(wire.NewKey(), request)}.Append(nil, c.Room(b.Name))
	}

	BeforeAll(func() {
		startManager()
		startProber("a")
		startProber("b")
		// Speed and memory under a flood are those of a plain build, not of the race detector's.
		cluster.Bin = GinkgoT().TempDir()
		Expect(local.Build(cluster.Bin, []string{"prober"})).To(Succeed())
		startProber("c")
		awaitProven("a", "b", "c")
		toC, past = must(net.Dial("udp", must(peer("c")).Spec.Endpoint)), record()
		DeferCleanup(toC.Close)
	})

	DescribeTable("drops and counts a packet", func(reason string, packet func() []byte) {
		before := must(dropped("c", reason))
		must(toC.Write(packet()))
		Eventually(dropped).WithArguments("c", reason).Should(BeNumerically(">", before))
	},
		Entry("that is empty", "Malformed", func() []byte { return nil }),
		Entry("of another protocol", "Malformed", func() []byte { return []byte("GET / HTTP/1.1\r\n\r\n") }),
		Entry("that is cut short", "Malformed", func() []byte { return question[:14] }),
		Entry("of an unknown kind", "Malformed", func() []byte { return wire.Packet{Kind: 200}.Append(nil, 0) }),
		Entry("with a junk payload", "Malformed", func() []byte { return wire.Packet{Kind: wire.KindChallenge, Payload: []byte{0xff}}.Append(nil, 1200) }),
		Entry("that is smaller than its answer could be", "Malformed", func() []byte { return question[:len(question)-1] }),
		Entry("that is one byte too large", "Oversized", func() []byte { return challenge.Packet(1).Append(nil, wire.MaxPacket+1) }),
		Entry("that does not fit the read buffer", "Oversized", func() []byte { return challenge.Packet(1).Append(nil, wire.MaxPacket+200) }),
		Entry("that answers nothing it asked", "Unsolicited", ask),
		Entry("that asks for a relay under a forged signature", "BadSignature", forgedRelay),
	)

	It("answers a stranger with its signature, in a packet no larger than the question", func() {
		datagram := ask()
		Expect(len(datagram)).To(BeNumerically("<=", len(question)))
		answer := must(wire.Open[wire.Answer](wire.Ed25519, wire.PublicKey(must(peer("c")).Status.PublicKey), must(wire.Parse(datagram)).Payload))
		Expect(answer).To(And(HaveField("Challenge", challenge), HaveField("Nonce", BeEquivalentTo(1)), HaveField("Target.Name", BeEquivalentTo("c"))))
	})

	It("rides out 20,000 junk, forged and replayed packets a second with no transition and flat memory", func() {
		const perSecond, batch = 20_000, 100
		junk := make([]byte, 1200)
		must(rand.Read(junk[1:]))
		replayed := ask()
		forged := slices.Concat(replayed[:len(replayed)-1], []byte{^replayed[len(replayed)-1]})
		packets := [][]byte{junk, replayed, forged, question, forgedRelay()}
		flood := func(seconds int) (held float64) {
			began := time.Now()
			for i := range seconds * perSecond {
				if _, err := toC.Write(packets[i%len(packets)]); err != nil {
					Fail(err.Error())
				}
				if i%batch == 0 {
					time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / perSecond)))
				}
			}
			held = must(metric(probers["c"].URL(), "go_memstats_sys_bytes"))
			GinkgoWriter.Printf("%d packets in %s; the prober holds %.1f MiB\n", seconds*perSecond, time.Since(began), held/(1<<20))
			return held
		}

		logs, warm := probers["c"].Log(), flood(1)
		// The 80,000 packets that follow hold 45 MiB, so keeping even a third of them would show.
		Expect(flood(4)).To(BeNumerically("<", warm+12<<20))
		for reason, least := range map[string]int{"Malformed": 2000, "Unsolicited": 2000, "RateLimited": 2000, "BadSignature": 20} {
			count := must(dropped("c", reason))
			GinkgoWriter.Println(reason, count)
			Expect(count).To(BeNumerically(">", least), reason)
		}
		time.Sleep(3 * time.Second) // for any failure report to arrive
		past.expectUntouched("a", "b", "c")
		Expect(probers["c"].Log()).To(Equal(logs))
	})
})
