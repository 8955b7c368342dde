package convert_test

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

func storedSpec(g Gomega, by convert.ProxyWrite) (stored v1alpha1.PeerObservationSpec) {
	r := wire.Report{
		Observer: wire.ID{Name: "a", Epoch: 2}, Target: wire.ID{Name: "b", Epoch: 3}, Sequence: 4, Time: 1767225602_345678, Nonce: 0xab,
		Status: membership.StatusTimeout, Route: membership.RouteDirect, Latency: 1500 * time.Nanosecond, Window: 2500 * time.Millisecond,
	}
	text, err := json.Marshal(convert.ObservationSpec(&r, wire.Seal(wire.NewKey(), r), by))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(text, &stored)).To(Succeed())
	return stored
}

func TestAStoredSpecAgreesWithItsSignedBytes(t *testing.T) {
	g := NewWithT(t)
	own, proxied := storedSpec(g, convert.ProxyWrite{}), storedSpec(g, convert.ProxyWrite{Writer: "c", ChainDepth: 1})
	g.Expect(convert.CheckObservation(own)).To(Succeed())
	g.Expect(convert.CheckObservation(proxied)).To(Succeed())
	g.Expect(own).To(And(HaveField("Nonce", "00000000000000ab"), HaveField("LatencyMicros", int64(1)), HaveField("WindowMillis", int64(2500))))
	g.Expect(proxied.Route).To(BeEquivalentTo("Gossip"))
	g.Expect(own.ObjectName()).To(HavePrefix("a."))
	g.Expect(proxied.ObjectName()).To(HavePrefix("c."))

	own.Report = own.Report[1:]
	g.Expect(convert.CheckObservation(own)).To(MatchError(HavePrefix("Malformed: report")))
}

func TestEveryReadableFieldIsChecked(t *testing.T) {
	g := NewWithT(t)
	for field := range reflect.TypeFor[v1alpha1.PeerObservationSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// The signed bytes; the writer, which admission checks; and what is only shown.
		if name == "report" || name == "carrier" || name == "clockLeadSeconds" {
			continue
		}
		spec := storedSpec(g, convert.ProxyWrite{})
		switch value := reflect.ValueOf(&spec).Elem().FieldByIndex(field.Index); {
		case value.CanInt():
			value.SetInt(value.Int() + 1)
		case value.Kind() == reflect.String:
			value.SetString("other")
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		default:
			value.Set(reflect.ValueOf(metav1.Unix(1, 0)))
		}
		g.Expect(convert.CheckObservation(spec)).To(MatchError(HavePrefix("FieldMismatch: " + name + ":")))
	}
}

func TestAnAnnouncementIsCheckedAndLeavesTheOperatorsFields(t *testing.T) {
	g, key, override := NewWithT(t), wire.NewKey(), &v1alpha1.Override{Mode: v1alpha1.InService}
	a := wire.Announcement{Peer: wire.ID{Name: "a", Epoch: 2}, Endpoint: netip.MustParseAddrPort("[fd00::7]:7947"), Key: key.Public()}
	honest := convert.Announce(v1alpha1.PeerSpec{Override: override}, a, wire.Seal(key, a))
	g.Expect(honest.Override).To(Equal(override))
	g.Expect(convert.CheckAnnouncement(honest)).To(Succeed())
	for expected, spoil := range map[string]func(*v1alpha1.PeerSpec){
		"FieldMismatch: nodeName":      func(s *v1alpha1.PeerSpec) { s.NodeName = "b" },
		"FieldMismatch: endpoint:":     func(s *v1alpha1.PeerSpec) { s.Endpoint = "[fd00::8]:7947" },
		"FieldMismatch: endpointEpoch": func(s *v1alpha1.PeerSpec) { s.EndpointEpoch++ },
		"FieldMismatch: publicKey":     func(s *v1alpha1.PeerSpec) { s.PublicKey = make([]byte, 32) },
		"Malformed: announcement":      func(s *v1alpha1.PeerSpec) { s.Announcement = []byte{1} },
	} {
		spec := honest
		spoil(&spec)
		g.Expect(convert.CheckAnnouncement(spec)).To(MatchError(HavePrefix(expected)))
	}
}

func TestBackendsSurviveStorageWithASummary(t *testing.T) {
	gpus := []membership.GPU{{Name: "H200", Count: 8, MemoryMiB: 143771}}
	for summary, b := range map[string]membership.Backend{
		"":                  {State: "Warming", Message: "loading"},
		"8x H200, llama":    {State: membership.BackendReady, GPUs: gpus, Models: []string{"llama"}},
		"8x H200, 3 models": {State: membership.BackendReady, GPUs: gpus, Models: []string{"llama"}, MoreModels: 2, Address: netip.MustParseAddr("fd00::7")},
	} {
		stored := convert.EncodeBackend(b)
		NewWithT(t).Expect(stored.Summary).To(Equal(summary))
		NewWithT(t).Expect(convert.DecodeBackend(stored)).To(Equal(b))
	}
	NewWithT(t).Expect(convert.EncodeBackend(convert.DecodeBackend(nil)).State).To(BeEquivalentTo(membership.BackendUnknown))
}

func TestDecimal(t *testing.T) {
	for x, expected := range map[float64]v1alpha1.Decimal{0: "0.00", 0.025: "0.025", 0.34: "0.34", 0.5: "0.50", 0.665: "0.665", 0.9999: "1.00", 1: "1.00"} {
		NewWithT(t).Expect(convert.EncodeDecimal(x)).To(Equal(expected))
	}
}
