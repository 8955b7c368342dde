package detector

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// newFixtureWithDeadTarget has stored its reports on n1, which answers, and on n2, which does not. No refresh is due in a test.
func newFixtureWithDeadTarget(t *testing.T) *fixture {
	b := newFixture(t, 2)
	b.answering[name(2)] = false
	b.run(4 * time.Second)
	b.writes, b.writer.nextRefresh = nil, b.now.Add(time.Minute)
	return b
}

// takeAcknowledgements returns the nonce in each write by its target, or by n0 for a heartbeat.
func (b *fixture) takeAcknowledgements() map[membership.Name]membership.VerificationNonce {
	b.run(2 * time.Second)
	nonces := map[membership.Name]membership.VerificationNonce{}
	for _, w := range b.writes {
		if w.Report != nil {
			nonces[w.Report.Target.Name] = w.Report.Verification
		} else if heartbeat, err := wire.Peek[wire.Heartbeat](w.Signed); err == nil {
			nonces[name(0)] = heartbeat.Verification
		}
	}
	b.writes = nil
	return nonces
}

type nonces = map[membership.Name]membership.VerificationNonce

func TestARoundIsAcknowledgedOnceForEachNewNonce(t *testing.T) {
	g, b := NewWithT(t), newFixtureWithDeadTarget(t)
	round := wire.Round{{Name: "n0", Nonce: 7}, {Name: "n1", Nonce: 8}, {Name: "n2", Nonce: 9}}
	b.SetRound(b.now, round)
	g.Expect(b.takeAcknowledgements()).To(Equal(nonces{"n0": 7, "n1": 8, "n2": 9}))
	b.SetRound(b.now, append(round, wire.Suspect{Name: "other", Nonce: 10}))
	g.Expect(b.takeAcknowledgements()).To(BeEmpty())
	b.SetRound(b.now, nil)
	g.Expect(b.takeAcknowledgements()).To(BeEmpty(), "a dropped nonce")
}

func TestRenewOnlyIsAcknowledgedOnlyForATargetThatAnswers(t *testing.T) {
	b := newFixtureWithDeadTarget(t)
	b.SetRound(b.now, wire.Round{{Name: "n1", Nonce: 8, RenewOnly: true}, {Name: "n2", Nonce: 9, RenewOnly: true}})
	NewWithT(t).Expect(b.takeAcknowledgements()).To(Equal(nonces{"n1": 8}))
}

func TestANonceInTheAssignmentOverridesTheRound(t *testing.T) {
	g, b := NewWithT(t), newFixtureWithDeadTarget(t)
	b.SetRound(b.now, wire.Round{{Name: "n0", Nonce: 7}, {Name: "n1", Nonce: 8}})
	g.Expect(b.takeAcknowledgements()).To(HaveLen(2))
	assignment := b.addRoundNonces(b.storedAssignment)
	assignment.Verification, assignment.Targets[0].Verification = 17, 18
	b.Assign(b.now, assignment)
	g.Expect(b.takeAcknowledgements()).To(Equal(nonces{"n0": 17, "n1": 18}))
}

func TestAMassFailurePostponesOneRefreshHoweverLongItLasts(t *testing.T) {
	b := newFixture(t, 2)
	b.run(20 * time.Second)
	last := b.awaitWrite()
	b.writes = nil
	for nonce := membership.VerificationNonce(1); len(b.writes) == 0; nonce++ {
		b.SetRound(b.now, wire.Round{{Name: "other", Nonce: nonce, RenewOnly: true}})
		b.run(time.Second)
	}
	NewWithT(t).Expect(b.now.Sub(last)).To(BeNumerically("~", 2*b.config.Refresh, 2*time.Second))
}
