package convert_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

type generator struct{ *rand.Rand }

func pick[T any](g generator, values ...T) T { return values[g.IntN(len(values))] }

func (g generator) newNonce() membership.VerificationNonce {
	return membership.VerificationNonce(1 + g.Int64N(membership.MaxExact))
}

func (g generator) newFinding(reasons ...v1alpha1.Reason) evaluator.Finding {
	return evaluator.Finding{Reason: pick(g, reasons...), Message: fmt.Sprint("message ", g.Int())}
}

func (g generator) newContacts() (contacts []wire.Contact) {
	for i := range g.IntN(4) {
		contacts = append(contacts, wire.Contact{
			Name: membership.Name(fmt.Sprint("n", i)), UID: pick[membership.UID](g, "", "uid"), Epoch: membership.Epoch(g.IntN(9)),
			Endpoint:     pick(g, netip.AddrPort{}, netip.MustParseAddrPort("10.0.0.1:7947"), netip.MustParseAddrPort("[fd00::1]:7947")),
			PodAddress:   pick(g, netip.Addr{}, netip.MustParseAddr("10.0.0.2")),
			Key:          wire.PublicKey{byte(g.Uint32())},
			Verification: pick(g, 0, g.newNonce()), Seeds: pick[wire.Seeds](g, "", "a:1 b:2"),
		})
	}
	return contacts
}

// newStatus returns any Status that the evaluator could compute.
func (g generator) newStatus() evaluator.Status {
	s := evaluator.Status{
		State: pick(g, membership.Active, membership.Suspect, membership.Inactive), FlapCount: g.IntN(5),
		Finding: g.newFinding(v1alpha1.ReasonProven, v1alpha1.ReasonUnreachable, v1alpha1.ReasonProberDown),
		Links:   g.newFinding(v1alpha1.ReasonLinksWork, v1alpha1.ReasonLinkBroken), Reporting: g.newFinding(v1alpha1.ReasonWriting, v1alpha1.ReasonSilent),
		Proven: pick(g, false, true), Degraded: pick(g, false, true), IsReporting: pick(g, false, true),
		Factors:    pick(g, membership.Factors{}, membership.Factors{Proof: pick(g, 0.9, 1), Freshness: float64(g.IntN(1001)) / 1000, Witness: pick(g, 0.5, 0.85, 0.95, 1)}),
		ProofCount: g.IntN(6), WitnessCount: g.IntN(12), WriteDelay: pick(g, 0, 2*time.Second, 32*time.Second),
		SelfChecks: membership.SelfChecks{ClusterIP: membership.CheckResult(g.IntN(3)), DNS: membership.CheckResult(g.IntN(3))},
		Assignment: wire.Assignment{Targets: g.newContacts(), Witnesses: g.newContacts()},
		Backend:    pick(g, membership.Backend{State: membership.BackendUnknown}, membership.Backend{State: membership.BackendReady, Models: []string{"llama"}, GPUs: []membership.GPU{{Name: "H200", Count: 2}}}),
	}
	if pick(g, false, true) {
		s.Epoch, s.Endpoint, s.Key = membership.Epoch(1+g.Int64N(membership.MaxExact)), netip.MustParseAddrPort("10.0.0.9:7947"), wire.PublicKey{1, 2}
		s.Assignment.Accepted = s.Epoch
	}
	if s.State != membership.Active && pick(g, false, true) {
		s.IsSilent, s.SilentFor = true, time.Duration(g.IntN(1000))*time.Second
	}
	if s.Assignment.Verification = pick(g, 0, g.newNonce()); s.Assignment.Verification != 0 && pick(g, false, true) {
		s.VerificationOpen, s.PreviousNonce = true, pick(g, 0, g.newNonce())
	}
	return s
}

func TestEveryStatusSurvivesStorageOverAnyPreviousOne(t *testing.T) {
	g, random := NewWithT(t), generator{rand.New(rand.NewPCG(1, 2))}
	var stored v1alpha1.PeerStatus
	unusedFields := map[string]bool{}
	for field := range reflect.TypeFor[evaluator.Summary]().Fields() {
		unusedFields[field.Name] = true
	}
	for i := range 2000 {
		expected := random.newStatus()
		context := convert.StatusContext{
			Previous: &stored, APITime: time.Unix(int64(1e9+i), 0), DeadHold: 90 * time.Second,
			Ready:        convert.NewCondition(v1alpha1.ConditionReady, true, expected.Finding),
			BackendReady: convert.NewCondition(v1alpha1.ConditionBackendReady, true, expected.Finding),
		}
		encoded, err := json.Marshal(convert.EncodeStatus(&expected, context))
		g.Expect(err).NotTo(HaveOccurred())
		stored = v1alpha1.PeerStatus{}
		g.Expect(json.Unmarshal(encoded, &stored)).To(Succeed())
		decoded := convert.DecodeStatus(&stored)
		g.Expect(decoded.Equal(&expected)).To(BeTrue(), "decoded %+v\nexpected %+v", decoded, expected)

		context.APITime = context.APITime.Add(time.Hour)
		g.Expect(json.Marshal(convert.EncodeStatus(&decoded, context))).To(MatchJSON(encoded), "an unchanged status must cause no write")
		for field, value := range reflect.ValueOf(expected.Summary).Fields() {
			if !value.IsZero() {
				delete(unusedFields, field.Name)
			}
		}
	}
	g.Expect(unusedFields).To(BeEmpty(), "newStatus must set every field")
}

func TestARoundSurvivesStorage(t *testing.T) {
	expected := wire.Round{{Name: "a", Nonce: membership.MaxExact}, {Name: "b", Nonce: 1, RenewOnly: true}}
	NewWithT(t).Expect(convert.DecodeRound(&v1alpha1.VerificationRound{Spec: convert.EncodeRound(expected)})).To(Equal(expected))
}
