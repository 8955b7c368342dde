package evaluator_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

func (f *fixture) refreshAll() {
	for target := range f.keys {
		for _, witness := range f.getWitnesses(target) {
			f.writeReports(witness, up, target)
		}
	}
}

func TestTheRoundIsNeverWrittenWhileIdleAndAtMostOnceASecond(t *testing.T) {
	f := newFixture(t, 12).proveAll()
	f.repeat(10*time.Second, f.refreshAll)
	f.Expect(f.roundWriteCount).To(BeZero())

	for i := range 11 {
		f.writeReports(f.getWitnesses(getName(i))[0], down, getName(i))
		f.run(stepDuration)
	}
	f.Expect(f.roundWriteCount).To(Equal(2))
	for i := range 11 {
		f.Expect(f.findSuspect(getName(i)).Nonce).NotTo(BeZero())
	}
	f.repeat(20*time.Second, f.refreshAll)
	f.Expect(f.roundWriteCount).To(Equal(2))
}

func TestOnlyAProberThatDoesNotWatchTheRoundGetsNoncesInItsStatus(t *testing.T) {
	for watchesRound, expectedWriteCount := range map[bool]int{true: 0, false: 4} {
		f := startFixture(t, 6, watchesRound).proveAll()
		f.writeReports("n1", down, subject)
		f.run(stepDuration)
		writeCount := 0
		for _, witness := range []membership.Name{"n2", "n3", "n4", "n5"} {
			for _, target := range f.getStatus(witness).Assignment.Targets {
				if target.Verification == f.nonces[subject] {
					writeCount++
				}
			}
		}
		f.Expect(writeCount).To(Equal(expectedWriteCount), "watchesRound=%t", watchesRound)
	}
}

func TestAPeerLeavesTheRoundOnceItHasLongBeenHealthy(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.writeReports("n1", down, subject)
	f.run(stepDuration)
	for range 19 {
		f.refreshAll()
		f.run(10 * time.Second)
	}
	f.Expect(f.round).To(ConsistOf(HaveField("Name", subject)))
	f.writeReports("n1", down, "n2")
	f.run(time.Second)
	f.Expect(f.round).To(ConsistOf(HaveField("Name", BeEquivalentTo("n2"))))
	f.Expect(f.getStatus(subject).ProofCount).To(Equal(2), "proofs with the dropped nonce still count")
}

func TestADeletedRoundIsWrittenAgain(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.reportOnSubject(2, down, 3)
	expected := f.round
	f.round = nil
	f.Handle(f.now, evaluator.RoundStored{})
	f.run(time.Second)
	f.Expect(f.round).To(And(HaveLen(1), Equal(expected)))
}

func TestANewLeaderVerifiesAPeerWhoseStatusAndRoundDisagree(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.writeReports("n1", down, subject)
	f.repeat(5*time.Second, f.refreshAll)
	f.Expect(f.getStatus(subject).VerificationOpen).To(BeFalse())
	storedNonce := f.nonces[subject]

	f.changeLeader()
	f.run(time.Second)
	f.Expect(f.nonces[subject]).To(Equal(storedNonce))

	f.round[0].Nonce++
	f.changeLeader()
	for _, witness := range f.getWitnesses(subject) {
		f.Expect(f.handle(evaluator.ReportStored{Signed: f.newReport(witness, subject, up, 9), Restored: true})).To(Succeed())
	}
	f.run(time.Second)
	f.Expect(f.nonces[subject]).NotTo(BeElementOf(storedNonce, storedNonce+1))
	f.Expect(f.getStatus(subject)).To(And(HaveField("VerificationOpen", true), HaveField("ProofCount", 2)))
}

// findSuspect returns the zero Suspect if the stored round does not list the peer.
func (f *fixture) findSuspect(name membership.Name) wire.Suspect {
	if i := slices.IndexFunc(f.round, func(s wire.Suspect) bool { return s.Name == name }); i >= 0 {
		return f.round[i]
	}
	return wire.Suspect{}
}
