package wire_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// claim is an honest report and its proof, before either is signed.
type claim struct {
	wire.Report
	answer           wire.Answer
	reporter, prover wire.Signer
}

func authenticate(edit func(*claim)) (wire.Evidence, *membership.Rejection) {
	c := claim{
		Observer: observer.ID, Target: target.ID, Status: membership.StatusReachable, Route: membership.RouteDirect,
		answer:   wire.Answer{Target: target.ID, Challenge: wire.Challenge{Observer: observer.Name}},
		reporter: observerKey, prover: targetKey,
	}
	if edit(&c); c.prover != nil {
		c.Proof = wire.Seal(c.prover, c.answer)
	}
	return wire.Authenticate(wire.Ed25519, wire.Seal(c.reporter, c.Report), c.Report, observer, target)
}

func TestWeight(t *testing.T) {
	for name, row := range map[string]struct {
		edit     func(*claim)
		expected float64
	}{
		"direct":   {func(*claim) {}, 1},
		"degraded": {func(c *claim) { c.Status = membership.StatusDegraded }, 1},
		"relayed": {func(c *claim) {
			c.Status, c.Route, c.answer.Challenge.Relayed = membership.StatusTimeout, membership.RouteRelay, true
		}, 0.9},
		"relayed, and passed off as direct": {func(c *claim) { c.answer.Challenge.Relayed = true }, 0.9},
		"silence after an old proof":        {func(c *claim) { c.Status = membership.StatusTimeout }, 0},
		"silence with no proof":             {func(c *claim) { c.Status, c.prover = membership.StatusTimeout, nil }, 0},
		"no vote":                           {func(c *claim) { c.Status = membership.StatusSuspect }, 0},
	} {
		evidence, rejection := authenticate(row.edit)
		NewWithT(t).Expect(rejection).To(Succeed(), name)
		NewWithT(t).Expect(evidence.Weight()).To(Equal(row.expected), name)
	}
}

func TestNothingCountsWithoutBothSignatures(t *testing.T) {
	for name, row := range map[string]struct {
		edit     func(*claim)
		expected string
	}{
		"signed by another":         {func(c *claim) { c.reporter = targetKey }, "BadSignature: report"},
		"an old observer":           {func(c *claim) { c.Observer.Epoch-- }, "SupersededEpoch: observerEpoch"},
		"an unannounced epoch":      {func(c *claim) { c.Observer.Epoch++ }, "UnknownEpoch: observerEpoch"},
		"an earlier Peer":           {func(c *claim) { c.Observer.UID = "old" }, "SupersededEpoch: observerEpoch"},
		"an old target":             {func(c *claim) { c.Target.Epoch-- }, "SupersededEpoch: targetEpoch"},
		"another target":            {func(c *claim) { c.Target.Name = "c" }, "WrongPeer: targetEpoch"},
		"no proof":                  {func(c *claim) { c.prover = nil }, "BadProof"},
		"a relay with no proof":     {func(c *claim) { c.Status, c.Route, c.prover = membership.StatusTimeout, membership.RouteRelay, nil }, "BadProof"},
		"a proof of its own making": {func(c *claim) { c.prover = observerKey }, "BadProof"},
		"a proof of an old epoch":   {func(c *claim) { c.answer.Target.Epoch-- }, "BadProof"},
		"a proof given to another":  {func(c *claim) { c.answer.Challenge.Observer = "c" }, "BadProof"},
	} {
		evidence, rejection := authenticate(row.edit)
		NewWithT(t).Expect(rejection).To(MatchError(HavePrefix(row.expected)), name)
		NewWithT(t).Expect(evidence.Weight()).To(BeZero(), name)
	}
}

func TestAProofsTextCannotActOnATerminal(t *testing.T) {
	evidence, _ := authenticate(func(c *claim) { c.answer.Backend.Message = "\x1b[2Jok\n" })
	NewWithT(t).Expect(evidence.Answer.Backend.Message).To(Equal("?[2Jok?"))
}
