package evaluator_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

const deadCount, throttlePeriod = 20, 15 * time.Second

// massFailure is a cluster of 80 peers, of which the first deadCount have just died.
type massFailure struct {
	*fixture
	dead []membership.Name
}

// newMassFailure returns once each live witness has reported, and the round lists every dead peer.
func newMassFailure(t *testing.T) *massFailure {
	f := &massFailure{fixture: newFixture(t, 80).proveAll()}
	for i := range deadCount {
		f.dead = append(f.dead, getName(i))
	}
	f.statusWriteCount = 0
	f.reportFailures(func(wire.Suspect) bool { return true })
	f.run(stepDuration)
	return f
}

func (f *massFailure) getLiveWitnesses(name membership.Name) []membership.Name {
	return slices.DeleteFunc(f.getWitnesses(name), func(witness membership.Name) bool { return slices.Contains(f.dead, witness) })
}

func (f *massFailure) reportFailures(include func(wire.Suspect) bool) {
	for _, name := range f.dead {
		if include(f.findSuspect(name)) {
			for _, witness := range f.getLiveWitnesses(name) {
				f.writeReports(witness, down, name)
			}
		}
	}
}

// acknowledge writes what real probers would: nothing about a RenewOnly suspect.
func (f *massFailure) acknowledge() {
	f.reportFailures(func(s wire.Suspect) bool { return !s.RenewOnly })
}

func (f *massFailure) expectDeadState(expected membership.State) {
	f.Expect(mapNames(f.dead, f.getStatus)).To(HaveEach(HaveField("State", expected)))
}

func (f *fixture) isOverloaded() bool { return f.GetFlowState().Overloaded }

func TestAMassFailureCostsAboutOneStatusWriteForEachDeath(t *testing.T) {
	f := newMassFailure(t)
	f.Expect(f.isOverloaded()).To(BeTrue())
	f.Expect(slices.DeleteFunc(slices.Clone(f.round), func(s wire.Suspect) bool { return s.RenewOnly })).To(HaveLen(2))
	f.repeat(4*time.Second, f.acknowledge)
	f.expectDeadState(membership.Suspect)
	f.Expect(f.statusWriteCount).To(BeNumerically("<", 2*deadCount))
	f.Expect(f.GetFlowState().DeferredCount).To(BeNumerically(">", 0))

	f.repeat(8*time.Second, f.acknowledge)
	f.Expect(f.GetFlowState()).To(And(HaveField("Overloaded", false), HaveField("DeferredCount", 0)))
	for i := deadCount; i < len(f.keys); i++ {
		f.Expect(f.getStatus(getName(i)).State).To(Equal(membership.Active))
	}
}

func TestAnUnacknowledgedRoundDemotesNobodyAndIsRepeatedWithFullScope(t *testing.T) {
	f := newMassFailure(t)
	f.run(8 * time.Second)
	f.expectDeadState(membership.Active)
	f.Expect(f.round).To(HaveEach(HaveField("RenewOnly", false)))
	f.repeat(12*time.Second, f.acknowledge) // the first round trip took 8 s
	f.expectDeadState(membership.Suspect)
}

func TestOneProberCannotTimeTheVerificationsOfOthers(t *testing.T) {
	f := newMassFailure(t)
	acknowledged := f.round[slices.IndexFunc(f.round, func(s wire.Suspect) bool { return !s.RenewOnly })].Name
	f.repeat(5*time.Second, func() { f.writeReports(f.getLiveWitnesses(acknowledged)[0], down, acknowledged) })
	for _, suspect := range f.round {
		if suspect.RenewOnly {
			f.Expect(f.getStatus(suspect.Name).State).To(Equal(membership.Active), "%s", suspect.Name)
		}
	}
}

func TestAnAcknowledgementDoesNotTimeANonceThatWasDeliveredLater(t *testing.T) {
	f := newMassFailure(t)
	f.acknowledge()
	f.run(stepDuration)
	const last = "n79"
	for _, witness := range f.getLiveWitnesses(last) {
		f.writeReports(witness, down, last)
	}
	f.run(6 * time.Second)
	f.expectDeadState(membership.Suspect)
	f.Expect(f.getStatus(last).State).To(Equal(membership.Active))
}

func TestAWitnessThatNeedNotAcknowledgeKeepsReporting(t *testing.T) {
	f := newMassFailure(t)
	f.repeat(12*time.Second, f.acknowledge)
	for i := deadCount; i < len(f.keys); i++ {
		f.Expect(f.getStatus(getName(i)).IsReporting).To(BeTrue(), "%s", getName(i))
	}
}

func TestLateWritesAloneStartOverloadModeWhichStillAdmitsSomeWrites(t *testing.T) {
	f := newFixture(t, 40).proveAll()
	f.run(5 * time.Second)
	f.refreshReports(19, 3*time.Second)
	f.run(time.Second)
	f.Expect(f.isOverloaded()).To(BeFalse())
	refreshLate := func() { f.refreshReports(39, 3*time.Second) }
	f.repeat(time.Second, refreshLate)
	f.Expect(f.isOverloaded()).To(BeTrue())

	f.Expect(f.writeReport(f.getWitnesses(subject)[0], subject, membership.StatusUnknown, 0, delayBy(3*time.Second))).To(Succeed())
	f.repeat(throttlePeriod-time.Second, refreshLate)
	f.Expect(f.getStatus(subject).ProofCount).To(Equal(5))
	f.repeat(10*time.Second, refreshLate)
	f.Expect(f.getStatus(subject).ProofCount).To(Equal(4))
	f.Expect(f.isOverloaded()).To(BeTrue())
}

func TestClocksThatSlippedTogetherEndOverloadModeEventually(t *testing.T) {
	f := newFixture(t, 20).proveAll()
	isOverloadedAfter := func(duration time.Duration) bool {
		for range duration / (5 * time.Second) {
			f.refreshReports(20, 3*time.Second)
			f.run(5 * time.Second)
		}
		return f.isOverloaded()
	}
	f.run(5 * time.Second)
	f.Expect(isOverloadedAfter(10 * time.Second)).To(BeTrue())
	f.Expect(isOverloadedAfter(105 * time.Second)).To(BeFalse())
}

func TestWhileWritesAreSaturatedTheReportTimeoutIsTheTTL(t *testing.T) {
	for duration, expected := range map[time.Duration]bool{170 * time.Second: true, 180 * time.Second: false} {
		f := newFixture(t, 20).proveAll()
		for range duration / (10 * time.Second) {
			f.run(10 * time.Second)
			f.refreshReports(19, 6*time.Second)
		}
		f.run(4 * time.Second)
		f.refreshReports(19, 0)
		f.run(5 * time.Second)
		f.Expect(f.getStatus(subject).IsReporting).To(Equal(expected), "after %s", duration)
	}
}

func TestInSustainedOverloadADeadHoldEndsAtMostOneDeadHoldLate(t *testing.T) {
	f := newMassFailure(t)
	saturate := func(duration time.Duration) {
		for range duration / (10 * time.Second) {
			f.reportFailures(func(wire.Suspect) bool { return true })
			for i := deadCount; i < len(f.keys); i++ {
				for _, witness := range f.getLiveWitnesses(getName(i)) {
					f.Expect(f.writeReport(witness, getName(i), up, 9, delayBy(6*time.Second))).To(Succeed())
				}
			}
			f.run(10 * time.Second)
		}
	}
	f.repeat(4*time.Second, f.acknowledge)
	saturate(160 * time.Second)
	f.Expect(f.isOverloaded()).To(BeTrue())
	f.Expect(mapNames(f.dead, f.getStatus)).To(ContainElement(HaveField("State", membership.Suspect)))
	saturate(40 * time.Second)
	f.expectDeadState(membership.Inactive)
}

func TestWitnessesAreReplacedWithinTheWriteBudget(t *testing.T) {
	const size, lostCount = 200, 50
	f := newFixture(t, size).proveAll()
	countReplacements := func() (count int) {
		for name := range f.keys {
			count += len(f.getWitnesses(name)) - 5
		}
		return count
	}
	runWithoutLostPeers := func(duration time.Duration) {
		for range duration / (5 * time.Second) {
			f.refreshReports(size-lostCount, 0)
			f.run(5 * time.Second)
		}
	}
	runWithoutLostPeers(50 * time.Second) // not reporting after 35 s, and due for replacement after 15 s more
	earlyCount := countReplacements()
	runWithoutLostPeers(20 * time.Second)
	f.Expect(countReplacements()).To(BeNumerically("~", 5*lostCount, 15))
	f.Expect(earlyCount).To(BeNumerically("<", countReplacements()*3/4))
}
