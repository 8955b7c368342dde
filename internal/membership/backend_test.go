package membership

import (
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/fxamacker/cbor/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

var (
	anyText = rapid.Custom(func(t *rapid.T) string {
		piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"x", "界", "\xff", "\x1b[2J", "\u202e"}))
		return strings.Repeat(piece.Draw(t, "piece"), rapid.IntRange(0, 200).Draw(t, "times"))
	})
	anyGPU = rapid.Custom(func(t *rapid.T) GPU {
		return GPU{anyText.Draw(t, "name"), rapid.Int32().Draw(t, "count"), rapid.Int32().Draw(t, "memory")}
	})
	anyBackend = rapid.Custom(func(t *rapid.T) Backend {
		return Backend{
			BackendState(anyText.Draw(t, "state")), anyText.Draw(t, "message"),
			rapid.SliceOf(anyGPU).Draw(t, "gpus"), rapid.SliceOf(anyText).Draw(t, "models"), rapid.Int32().Draw(t, "more"),
			netip.AddrFrom16([16]byte(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "address"))).WithZone(anyText.Draw(t, "zone")),
		}
	})
)

func TestBoundedFitsIsPrintableAndIsStable(t *testing.T) {
	forAll(t, func(t *rapid.T, g Gomega) {
		b := anyBackend.Draw(t, "backend").Bounded()
		encoded, err := cbor.Marshal(b)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(len(encoded)).To(BeNumerically("<=", MaxBackendSize))
		text := fmt.Sprint(b)
		g.Expect(utf8.ValidString(text)).To(BeTrue())
		g.Expect(strings.TrimFunc(text, unicode.IsPrint)).To(BeEmpty())
		g.Expect(b.Bounded()).To(Equal(b))
		for _, gpu := range b.GPUs {
			g.Expect(min(gpu.Count, gpu.MemoryMiB)).To(BeNumerically(">=", 0), "the API server would refuse the status")
		}
	})
}

func TestBoundedCopiesWhatFits(t *testing.T) {
	g := NewWithT(t)
	b := Backend{State: "Warming", Message: "a b", GPUs: []GPU{{"H200", 8, 143771}}, Models: []string{"llama"}, MoreModels: 1}
	bounded := b.Bounded()
	g.Expect(bounded).To(Equal(b))
	b.GPUs[0].Count, b.Models[0] = 1, "qwen"
	g.Expect(bounded.GPUs[0].Count).To(BeEquivalentTo(8))
	g.Expect(bounded.Models).To(ConsistOf("llama"))
	g.Expect(bounded.Equal(b)).To(BeFalse())
}

func TestBoundedKeepsOnlyAnAddressThatOthersCanUse(t *testing.T) {
	for address, kept := range map[string]bool{
		"192.168.1.7": true, "fd00::7": true,
		"127.0.0.1": false, "::ffff:127.0.0.1": false, "169.254.1.1": false, "0.0.0.0": false, "224.0.0.1": false,
	} {
		NewWithT(t).Expect(Backend{Address: netip.MustParseAddr(address)}.Bounded().Address.IsValid()).To(Equal(kept), address)
	}
}

func TestBoundedCountsTheModelsThatDoNotFit(t *testing.T) {
	g := NewWithT(t)
	b := Backend{Models: strings.Fields(strings.Repeat("llama-3.1-70b-instruct ", 100)), MoreModels: 5}
	bounded := b.Bounded()
	g.Expect(len(bounded.Models)).To(BeNumerically("~", 20, 2))
	g.Expect(len(bounded.Models) + int(bounded.MoreModels)).To(Equal(105))

	b.MoreModels = math.MaxInt32
	g.Expect(b.Bounded().MoreModels).To(BeEquivalentTo(math.MaxInt32))
}
