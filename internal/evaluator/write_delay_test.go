package evaluator_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// reportFailureAndAcknowledge has n1 report the failure of the subject, and acknowledge the verification at once.
func (f *fixture) reportFailureAndAcknowledge() {
	f.writeReports("n1", down, subject)
	f.run(200 * time.Millisecond)
	f.writeReports("n1", down, subject)
}

func TestAProofStaysValidWhileTheNonceHasNotReachedItsWitness(t *testing.T) {
	f := newFixtureWithoutRound(t, 3).proveAll()
	f.unwritable = "n2"
	f.reportFailureAndAcknowledge()
	f.run(20 * time.Second)
	f.Expect(f.getStatus(subject).ProofCount).To(Equal(1))
	f.Expect(f.getState()).To(Equal(membership.Active))
	f.repeat(15*time.Second, func() { f.writeReports("n1", down, subject) })
	f.Expect(f.getState()).To(Equal(membership.Suspect), "a witness that dodges the question cannot keep a dead peer Ready")
}

func TestLateWritesExtendAVerificationUnlessOnlyOneProberMakesThem(t *testing.T) {
	for delay, expected := range map[int]membership.State{1: membership.Suspect, 2: membership.Active} {
		f := newFixture(t, 3).proveAll()
		f.run(10 * time.Second)
		for _, observer := range []membership.Name{"n1", "n2"}[:delay] {
			f.Expect(f.writeReport(observer, subject, up, 9, delayBy(5*time.Second))).To(Succeed())
		}
		f.writeReports("n1", down, "n2")
		f.reportFailureAndAcknowledge()
		f.run(12 * time.Second)
		f.Expect(f.getState()).To(Equal(expected), "%d late", delay)
		f.run(2 * time.Second)
		f.Expect(f.getState()).To(Equal(membership.Suspect))
	}
}

func TestALateAcknowledgementDoesNotAddTheWriteDelayAgain(t *testing.T) {
	f := newFixtureWithoutRound(t, 3).proveAll()
	f.run(10 * time.Second)
	for _, observer := range []membership.Name{"n1", "n2"} {
		f.Expect(f.writeReport(observer, subject, down, 3, setUnclean, delayBy(5*time.Second))).To(Succeed())
	}
	f.unwritable = "n1"
	f.run(6 * time.Second)
	f.unwritable = ""
	f.run(100 * time.Millisecond)
	f.writeReports("n1", down, subject)
	f.run(2 * time.Second)
	f.Expect(f.getState()).To(Equal(membership.Active))
	f.run(2 * time.Second)
	f.Expect(f.getState()).To(Equal(membership.Suspect))
}

func TestWriteDelayIsTheMaximumOfTheLastMinuteAndIsStoredOnce(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	writers := []membership.Name{"n1", "n2"}
	writeBothWithDelay := func(delay time.Duration) {
		for _, w := range writers {
			f.Expect(f.writeReport(w, subject, up, 9, delayBy(delay))).To(Succeed())
		}
	}
	for _, delay := range []time.Duration{12 * time.Second, 3 * time.Second} {
		writeBothWithDelay(0)
		f.run(20 * time.Second)
		writeBothWithDelay(delay)
	}
	for _, expected := range []time.Duration{16 * time.Second, 4 * time.Second, 0} {
		f.run(22 * time.Second)
		f.Expect(f.getStatus("n0").WriteDelay).To(Equal(expected))
		f.Expect(mapNames(writers, f.getStatus)).To(HaveEach(HaveField("WriteDelay", BeZero())))
	}
}

func TestASingleFailureReportWaitsForAWitnessThatNobodyReportsAsFailed(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	reportFailure := func() { f.writeReports("n1", down, subject) }
	f.repeat(30*time.Second, reportFailure)
	f.Expect(f.getStatus(subject)).To(And(HaveField("IsReporting", false), HaveField("State", membership.Active)))
	f.repeat(10*time.Second, reportFailure)
	f.Expect(f.getState()).To(Equal(membership.Suspect))
}

func TestASingleFailureReportSufficesOnlyInAFullMesh(t *testing.T) {
	for size, expected := range map[int]membership.State{6: membership.Suspect, 7: membership.Active} {
		f := newFixture(t, size).proveAll()
		reporter := f.getWitnesses(subject)[0]
		f.repeat(20*time.Second, func() {
			for _, target := range f.getStatus(reporter).Assignment.Targets {
				f.writeReports(reporter, down, target.Name)
			}
		})
		f.Expect(f.getState()).To(Equal(expected), "%d peers", size)
	}
}

// refreshReports has the last few peers each renew a report that is not about the subject.
func (f *fixture) refreshReports(count int, delay time.Duration) {
	for i := range count {
		name := getName(len(f.keys) - 1 - i)
		targets := f.getStatus(name).Assignment.Targets
		target := targets[slices.IndexFunc(targets, func(c wire.Contact) bool { return c.Name != subject })]
		f.Expect(f.writeReport(name, target.Name, up, 9, delayBy(delay))).To(Succeed())
	}
}

func TestTheReportTimeoutStartsWhenTheEpochIsAccepted(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.unwritable = "n3"
	f.addPeer("n3")
	f.run(time.Minute)
	f.unwritable = ""
	f.run(34 * time.Second)
	f.Expect(f.getStatus("n3").IsReporting).To(BeTrue())
	f.run(2 * time.Second)
	f.Expect(f.getStatus("n3").IsReporting).To(BeFalse())
}

func TestALinkIsNotCalledBrokenWhileItsTargetMayYetProveDead(t *testing.T) {
	f := newFixtureWithoutRound(t, 3).proveAll()
	f.unwritable = subject
	f.reportFailureAndAcknowledge()
	f.run(10 * time.Second)
	f.Expect(f.getStatus("n1").Links.Reason).To(Equal(v1alpha1.ReasonLinksWork))
	f.unwritable = ""
	f.repeat(12*time.Second, func() { f.writeReports("n2", up, subject) })
	f.Expect(f.getStatus("n1").Links.Reason).To(Equal(v1alpha1.ReasonLinksWork), "the verification took 10 s to be stored, and allows as long for the answer")
	f.repeat(2*time.Second, func() { f.writeReports("n2", up, subject) })
	f.Expect(f.getStatus("n1").Links.Reason).To(Equal(v1alpha1.ReasonLinkBroken))
}
