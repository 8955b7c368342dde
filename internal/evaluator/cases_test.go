package evaluator_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// The cases E1 to E10 are the edge cases of the membership model. E8 and E10 are in quorum_test.go,
// and the detector's tests have those that depend on how a prober counts its rounds.

func (f *fixture) getVoteSequence(witness membership.Name) int64 {
	f.run(stepDuration)
	score, _ := f.GetScore(evaluator.Pair{Observer: witness, Target: subject})
	return score.VotePosition.Sequence
}

func TestE1AnEvaluationWithNoNewReportWritesNothing(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.now = f.now.Add(2 * time.Second)
	f.Expect(f.Ready(f.now)).To(And(HaveField("Evaluated", true), HaveField("Writes", BeEmpty()), HaveField("ChangedPairs", BeEmpty())))
}

func TestE2AnOlderReportIsIgnored(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	for _, witness := range f.getWitnesses(subject) {
		older, newer := f.newReport(witness, subject, down, 3), f.newReport(witness, subject, up, 1)
		f.Expect(f.handle(evaluator.ReportStored{Signed: newer})).To(Succeed())
		f.Expect(f.handle(evaluator.ReportStored{Signed: older})).To(HaveField("Fault", membership.Replayed))
		f.Expect(f.handle(evaluator.ReportStored{Signed: newer})).To(HaveField("Fault", membership.Duplicate))
	}
	f.run(stepDuration)
	f.Expect(f.getStatus(subject)).To(And(HaveField("State", membership.Active), HaveField("ProofCount", 2)))
}

func TestE3AndE4ReportsApplyInOrderAndLaterOnesMeetTheNewState(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.Expect(f.reportOnSubject(2, down, 2).State).To(Equal(membership.Active))
	f.Expect(f.reportOnSubject(2, down, 3)).To(And(HaveField("State", membership.Suspect), HaveField("IsSilent", true)))
	f.Expect(f.reportOnSubject(2, down, 4).State).To(Equal(membership.Suspect))
	f.Expect(f.reportOnSubject(2, up, 1)).To(And(HaveField("State", membership.Suspect), HaveField("IsSilent", false)))
	f.Expect(f.reportOnSubject(2, up, 2).State).To(Equal(membership.Active))
}

func TestE5OneFailedRoundBetweenGoodOnesIsNoTransition(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	for _, status := range []membership.Status{up, down, up} {
		f.Expect(f.reportOnSubject(2, status, 1).IsReady()).To(BeTrue())
	}
}

func TestE6AStampFromTheFutureIsRejectedUntilItsOffsetIsRepeated(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	before := f.getVoteSequence("n1")
	f.Expect(f.writeReport("n1", subject, down, 3, delayBy(-time.Minute))).To(HaveField("Fault", membership.ClockAhead))
	f.Expect(f.getVoteSequence("n1")).To(Equal(before))
	f.Expect(f.writeReport("n1", subject, down, 3, delayBy(-time.Minute))).To(Succeed())
	f.Expect(f.getVoteSequence("n1")).To(Equal(f.sequence))
}

func TestE7ReportsWithOneSequenceHaveOneWinnerInEitherOrder(t *testing.T) {
	for _, order := range [][]membership.Nonce{{1, 2}, {2, 1}} {
		f := newFixture(t, 3).proveAll()
		conflictCount := 0
		for _, nonce := range order {
			status := map[membership.Nonce]membership.Status{1: up, 2: down}[nonce]
			signed := f.newReport("n1", subject, status, 3, func(r *wire.Report) {
				r.Sequence, r.Time, r.Nonce = 1000, membership.Stamp(f.now.UnixMicro()), nonce
			})
			if f.Handle(f.now, evaluator.ReportStored{Signed: signed}).Conflict {
				conflictCount++
			}
		}
		f.run(stepDuration)
		f.Expect(conflictCount).To(Equal(1))
		f.Expect(f.getStatus(subject)).To(And(HaveField("State", membership.Active), HaveField("ProofCount", 1)), "order %v", order)
	}
}

func TestE9ALongInactivePeerReturnsOnOneGoodRound(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.keepReporting(185 * time.Second)
	f.Expect(f.reportOnSubject(2, down, 1).State).To(Equal(membership.Inactive))
	f.Expect(f.reportOnSubject(2, up, 1).State).To(Equal(membership.Active))
	f.Expect(f.reportOnSubject(2, down, 1).State).To(Equal(membership.Active))
}
