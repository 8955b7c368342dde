package evaluator_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

func TestWhatKeepsAFailureFromBeingClean(t *testing.T) {
	for name, row := range map[string]struct {
		before   func(*fixture)
		expected membership.State
	}{
		"nothing":                                 {func(*fixture) {}, membership.Suspect},
		"the subject's own failure reports":       {func(f *fixture) { f.writeReports("n0", down, "n1", "n2") }, membership.Suspect},
		"a new failure report of another":         {func(f *fixture) { f.writeReports("n3", down, "n1") }, membership.Active},
		"an old one":                              {func(f *fixture) { f.writeReports("n3", down, "n1"); f.run(3100 * time.Millisecond) }, membership.Suspect},
		"an old one by one of the same witnesses": {func(f *fixture) { f.writeReports("n1", down, "n3"); f.run(3100 * time.Millisecond) }, membership.Active},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 4).proveAll()
			row.before(f)
			f.reportOnSubject(2, down, 3)
			f.Expect(f.getState()).To(Equal(row.expected))
		})
	}
}

func TestFailureReportsThatAreNotCleanMustBeVerified(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.writeReports("n1", down, "n0")
	f.writeReports("n2", down, "n0")
	f.run(2 * time.Second)
	f.Expect(f.getState()).To(Equal(membership.Active))
}

func TestRestoredFailureReportsMustBeVerified(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.changeLeader()
	for _, witness := range f.getWitnesses(subject) {
		f.Expect(f.handle(evaluator.ReportStored{Signed: f.newReport(witness, subject, down, 3), Restored: true})).To(Succeed())
	}
	f.run(time.Second)
	f.Expect(f.getStatus(subject).IsReady()).To(BeTrue())
	f.Expect(f.getStatus(subject).VerificationOpen).To(BeTrue())
}

func TestAVerificationIsExtendedByItsFirstRoundTrip(t *testing.T) {
	f := newFixture(t, 2).proveAll()
	f.writeReports("n1", down, "n0")
	f.run(10 * time.Second)
	f.writeReports("n1", down, "n0")
	f.run(12500 * time.Millisecond)
	f.Expect(f.getState()).To(Equal(membership.Active))
	f.run(time.Second)
	f.Expect(f.getState()).To(Equal(membership.Suspect))
}

func TestARepeatedFailureReportOpensNoVerificationAndASilentWitnessIsNotReporting(t *testing.T) {
	f := newFixture(t, 4).proveAll()
	write := func() { f.writeReports("n1", down, "n0"); f.writeReports("n2", up, "n0"); f.writeHeartbeat("n0") }
	f.repeat(time.Second, write)
	number := f.getStatus(subject).Assignment.Verification
	f.repeat(10*time.Second, write)
	v := f.getStatus(subject)
	f.Expect(v.Assignment.Verification).To(Equal(number))
	f.Expect(v.VerificationOpen).To(BeFalse())
	f.Expect(v.Factors.Witness).To(Equal(0.85), "the lone dissent is refuted")
	f.Expect(f.getStatus("n3").IsReporting).To(BeFalse())
	f.Expect(f.getStatus("n1").ProofCount).To(Equal(2), "n3's vote has lapsed")
	f.writeHeartbeat("n3")
	f.run(100 * time.Millisecond)
	f.Expect(f.getStatus("n1").ProofCount).To(Equal(3))
}

func TestAPeerThatDiesAfterItsAcknowledgementIsVerifiedAgain(t *testing.T) {
	f := newFixture(t, 2).proveAll()
	f.writeReports("n1", down, "n0")
	f.run(200 * time.Millisecond)
	f.writeHeartbeat("n0")
	var proof wire.Signed
	f.Expect(f.writeReport("n1", "n0", up, 2, func(r *wire.Report) { proof = r.Proof })).To(Succeed())
	f.repeat(8*time.Second, func() {
		f.Expect(f.writeReport("n1", "n0", down, 3, func(r *wire.Report) { r.Proof = proof })).To(Succeed())
	})
	f.Expect(f.getState()).To(Equal(membership.Suspect))
}

func TestAReportingPeerNeedsTwoFailureReportsFromTheMajorityForThreeSeconds(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.repeat(20*time.Second, func() {
		f.writeReports("n0", down, "n1", "n2")
		f.writeReports("n1", down, "n0")
		f.writeReports("n2", membership.StatusSuspect, "n0")
		f.writeReports("n1", up, "n2")
	})
	f.Expect(f.getState()).To(Equal(membership.Active), "one failure report")

	f = newFixture(t, 3).proveAll()
	reportFailure := func() { f.writeReports("n1", down, "n0"); f.writeReports("n2", down, "n0"); f.writeHeartbeat("n0") }
	f.repeat(5*time.Second, reportFailure)
	f.Expect(f.getState()).To(Equal(membership.Active), "its own proofs of others join it to the group")
	f.writeReports("n0", down, "n1", "n2")
	f.repeat(2500*time.Millisecond, func() { reportFailure(); f.writeReports("n1", up, "n2") })
	f.Expect(f.getState()).To(Equal(membership.Active), "not yet three seconds")
	f.repeat(time.Second, reportFailure)
	f.Expect(f.getState()).To(Equal(membership.Suspect))
}

// When an even split heals, one link's report can be stored long before the next.
func TestOldFailureReportsDemoteNobodyWithoutANewVerification(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.repeat(20*time.Second, func() {
		f.writeReports("n0", down, "n1", "n2")
		f.writeReports("n1", down, "n0", "n2")
		f.writeReports("n2", down, "n0", "n1")
	})
	f.writeReports("n1", up, "n2")
	f.run(10 * time.Second)
	f.Expect(f.getStatus(subject).IsReady()).To(BeTrue())
	f.Expect(f.getStatus(subject).VerificationOpen).To(BeTrue())
}

func TestTheDeadHoldEndsWithAVerificationThatAFreshProofAnswers(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.reportOnSubject(2, down, 3)
	f.repeat(89*time.Second, func() {
		f.writeReports("n1", down, "n0")
		f.writeReports("n2", down, "n0")
		f.writeReports("n1", up, "n2")
	})
	f.run(5 * time.Second)
	f.Expect(f.getState()).To(Equal(membership.Suspect), "nobody has acknowledged")
	f.Expect(f.reportOnSubject(1, up, 1).IsSilent).To(BeFalse())
	f.Expect(f.reportOnSubject(2, down, 3).IsSilent).To(BeTrue())
	f.Expect(f.getStatus(subject).SilentFor).To(BeZero())
}

func TestAByzantineWitnessCannotReuseItsLastProofForEver(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.writeReports("n1", down, "n0")
	f.run(200 * time.Millisecond)
	var last wire.Signed
	f.Expect(f.writeReport("n2", "n0", up, 9, func(r *wire.Report) { last = r.Proof })).To(Succeed())
	f.repeat(70*time.Second, func() {
		f.writeReports("n1", down, "n0")
		f.writeReports("n1", up, "n2")
		f.Expect(f.writeReport("n2", "n0", up, 9, func(r *wire.Report) { r.Proof = last })).To(Succeed())
	})
	f.Expect(f.getState()).To(Equal(membership.Suspect))
}

func TestItsOwnSignaturePromotesASuspectOnlyAfterThirtySecondsWithNoWitness(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.reportOnSubject(2, down, 3)
	f.Handle(f.now, evaluator.PeerDeleted{Name: "n1"})
	f.Handle(f.now, evaluator.PeerDeleted{Name: "n2"})
	f.repeat(29*time.Second, func() { f.writeHeartbeat("n0") })
	f.Expect(f.getState()).To(Equal(membership.Suspect))
	f.repeat(2*time.Second, func() { f.writeHeartbeat("n0") })
	f.Expect(f.getStatus(subject).Reason).To(Equal(v1alpha1.ReasonSolo))
}

func TestDegradedNeedsAMajorityForTenSecondsAmongHealthyLinks(t *testing.T) {
	f := newFixture(t, 6).proveAll()
	f.reportOnSubject(2, lossy, 9)
	f.run(11 * time.Second)
	f.Expect(f.getStatus(subject).Degraded).To(BeFalse(), "two of five")
	f.reportOnSubject(3, lossy, 9)
	f.run(9 * time.Second)
	f.Expect(f.getStatus(subject).Degraded).To(BeFalse(), "nine seconds")
	f.run(time.Second)
	f.Expect(f.getStatus(subject).Degraded).To(BeTrue())

	f = newFixture(t, 6).proveAll()
	f.reportOnSubject(5, lossy, 9)
	f.writeReports("n1", lossy, "n2", "n3", "n4", "n5")
	f.writeReports("n2", lossy, "n1")
	f.run(20 * time.Second)
	f.Expect(f.getStatus(subject).Degraded).To(BeFalse(), "five of the other twenty links")
}

func TestWitnessesAreStableEvenAndAcrossZones(t *testing.T) {
	f := newFixture(t, 64)
	before := map[membership.Name][]membership.Name{}
	for name := range f.keys {
		before[name] = f.getWitnesses(name)
		f.Expect(before[name]).To(HaveLen(5))
		f.Expect(len(f.getStatus(name).Assignment.Targets)).To(BeNumerically("<=", 6))
	}
	f.Handle(f.now, evaluator.PeerDeleted{Name: "n9"})
	delete(f.keys, "n9")
	f.run(time.Second)
	moved := 0
	for name := range f.keys {
		if fmt.Sprint(before[name]) != fmt.Sprint(f.getWitnesses(name)) {
			moved++
		}
	}
	f.Expect(moved).To(BeNumerically("<=", 10))

	zone := func(name membership.Name) string { return fmt.Sprint(name < "n3") }
	for name := range f.keys {
		f.Handle(f.now, evaluator.NodeUpdated{Name: name, Zone: zone(name)})
	}
	f.run(time.Second)
	for name := range f.keys {
		f.Expect(f.getWitnesses(name)).To(ContainElement(WithTransform(zone, Not(Equal(zone(name))))), "%s", name)
	}
}
