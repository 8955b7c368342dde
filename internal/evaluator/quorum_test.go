package evaluator_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
)

func TestQuorumOfFailureReports(t *testing.T) {
	for _, row := range []struct {
		peers, reportCount int
		status             membership.Status
		streak             int32
		expected           membership.State
	}{
		{2, 1, membership.StatusTimeout, 3, membership.Active},
		{3, 1, membership.StatusTimeout, 3, membership.Active},
		{3, 2, membership.StatusTimeout, 3, membership.Suspect},
		{3, 2, membership.StatusUnreachable, 3, membership.Suspect},
		{3, 2, membership.StatusTimeout, 2, membership.Active},
		{3, 2, membership.StatusSuspect, 9, membership.Active},
		{3, 2, membership.StatusStale, 9, membership.Active},
		{3, 2, membership.StatusUnknown, 9, membership.Active},
		{3, 2, membership.StatusDegraded, 9, membership.Active},
		{5, 2, membership.StatusTimeout, 3, membership.Active},
		{5, 3, membership.StatusTimeout, 3, membership.Suspect},
		{12, 2, membership.StatusTimeout, 3, membership.Active},
		{12, 3, membership.StatusTimeout, 3, membership.Suspect},
	} {
		f := newFixture(t, row.peers).proveAll()
		f.Expect(f.reportOnSubject(row.reportCount, row.status, row.streak).State).To(Equal(row.expected), "%+v", row)
	}
}

func TestQuorumOfProof(t *testing.T) {
	f := newFixture(t, 6).proveAll()
	f.Expect(f.reportOnSubject(5, membership.StatusTimeout, 3).State).To(Equal(membership.Suspect))
	f.Expect(f.reportOnSubject(1, membership.StatusReachable, 9).State).To(Equal(membership.Suspect), "one witness")
	f.Expect(f.reportOnSubject(5, membership.StatusReachable, 1).State).To(Equal(membership.Suspect), "one round")
	f.Expect(f.reportOnSubject(2, membership.StatusReachable, 2).IsReady()).To(BeTrue())
}

func TestE8FiveFailureReportsByOneWitnessDemoteNobody(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	for i := range int32(5) {
		f.Expect(f.reportOnSubject(1, membership.StatusTimeout, 3+i).IsReady()).To(BeTrue())
	}
	for range 30 {
		f.Expect(f.writeReport(f.getWitnesses(subject)[1], subject, membership.StatusReachable, 9)).To(Succeed())
		f.Expect(f.reportOnSubject(1, membership.StatusTimeout, 9).IsReady()).To(BeTrue())
		f.run(time.Second)
	}
}

func TestE8FiveFailureReportsByUnassignedPeersDemoteNobody(t *testing.T) {
	f := newFixture(t, 11).proveAll()
	unassigned := map[membership.Name]bool{}
	for name := range f.keys {
		unassigned[name] = name != subject
	}
	for _, w := range f.getWitnesses(subject) {
		unassigned[w] = false
	}
	var faults []membership.Fault
	for name, isUnassigned := range unassigned {
		if isUnassigned {
			faults = append(faults, f.writeReport(name, subject, membership.StatusTimeout, 3).Fault)
		}
	}
	f.Expect(faults).To(And(HaveLen(5), HaveEach(membership.NotAWitness)))
	f.run(20 * time.Second)
	f.Expect(f.getStatus(subject).IsReady()).To(BeTrue())
}

func TestE10ANewPeerIsActiveAndUnproven(t *testing.T) {
	f := newFixture(t, 3)
	first := f.getStatus(subject)
	f.Expect(first.State).To(Equal(membership.Active))
	f.Expect(first.Factors.Confidence()).To(BeZero())
	f.Expect(first.IsReady()).To(BeFalse())
	f.Expect(f.writeReport("n1", "n2", membership.StatusReachable, 2)).To(Succeed())
	f.Expect(f.reportOnSubject(1, membership.StatusReachable, 2).IsReady()).To(BeFalse())
	f.Expect(f.reportOnSubject(2, membership.StatusReachable, 2).IsReady()).To(BeTrue())

	f = newFixture(t, 3)
	f.Expect(f.reportOnSubject(2, membership.StatusTimeout, 3).State).To(Equal(membership.Suspect), "misses count from the first")
}
