package evaluator_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// keepReporting has every peer but n0 write its true reports, with n0 silent.
func (f *fixture) keepReporting(duration time.Duration) {
	for end := f.now.Add(duration); f.now.Before(end); f.run(time.Second) {
		for _, observer := range f.getWitnesses(subject) {
			for _, target := range f.getStatus(observer).Assignment.Targets {
				status := membership.StatusReachable
				if target.Name == subject {
					status = membership.StatusTimeout
				}
				f.Expect(f.writeReport(observer, target.Name, status, 3)).To(Succeed())
			}
		}
	}
}

func TestEvidenceIsNotCurrentUntilNewReportsFollowALossOfTheWatches(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.keepReporting(5 * time.Second)
	before := f.getEvidence()
	f.Expect(before.Conclusive).To(BeTrue())

	f.watchesLost = true
	f.run(20 * time.Second) // reads succeed throughout
	f.Expect(f.getEvidence()).To(And(HaveField("Conclusive", false), HaveField("SilentFor", BeNumerically("~", before.SilentFor, stepDuration))))

	nonce := f.getStatus(subject).Assignment.Verification
	f.watchesLost = false
	f.run(time.Second)
	f.Expect(f.getEvidence().Conclusive).To(BeFalse())
	f.Expect(f.getStatus(subject).Assignment.Verification).NotTo(Equal(nonce), "the witnesses must be asked to report again")
	f.reportOnSubject(1, membership.StatusTimeout, 9)
	f.Expect(f.getEvidence().Conclusive).To(BeFalse(), "one report is no quorum")
	f.reportOnSubject(2, membership.StatusTimeout, 9)
	f.Expect(f.getEvidence().Conclusive).To(BeTrue())
}

func TestSilenceBeyondTheDeadHoldSurvivesAChangeOfLeader(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.keepReporting(5 * time.Minute)
	f.Expect(f.getState()).To(Equal(membership.Inactive))
	before := f.getEvidence().SilentFor

	f.changeLeader()
	f.run(stepDuration)
	f.Expect(f.getEvidence()).To(And(HaveField("Conclusive", false), HaveField("SilentFor", BeNumerically("~", before, 30*time.Second))))
}

func TestProofOfLifeResetsTheSilenceOfAnInactivePeer(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.keepReporting(100 * time.Second)
	f.Expect(f.reportOnSubject(1, membership.StatusReachable, 1).State).To(Equal(membership.Inactive))
	f.Expect(f.getEvidence().SilentFor).To(BeZero())

	f.keepReporting(5 * time.Second)
	f.Expect(f.getEvidence().SilentFor).To(BeNumerically("~", 5*time.Second, time.Second))
}

// demoteWithoutStoring returns the write of the subject's demotion, after an outage has paused and resumed the clock.
func (f *fixture) demoteWithoutStoring() evaluator.Write {
	for _, witness := range f.getWitnesses(subject) {
		f.Expect(f.writeReport(witness, subject, down, 3)).To(Succeed())
	}
	f.now = f.now.Add(stepDuration)
	var demotion evaluator.Write
	for _, write := range f.getWrites() {
		if w, ok := write.(*evaluator.StatusWrite); ok && w.Status.State == membership.Suspect {
			demotion = write
		} else {
			f.store(write)
		}
	}
	f.Expect(demotion).NotTo(BeNil())
	f.now = f.now.Add(10 * time.Second)
	f.run(stepDuration)
	return demotion
}

func TestADemotionThatWasNotStoredIsDiscardedAfterAnOutage(t *testing.T) {
	f := newFixture(t, 5).proveAll()
	f.reportOnSubject(4, lossy, 3)
	f.run(11 * time.Second)
	f.Expect(f.getStatus(subject).Degraded).To(BeTrue())

	f.Advance(f.now, f.demoteWithoutStoring(), false)
	f.run(time.Second)
	f.Expect(f.getStatus(subject)).To(And(HaveField("State", membership.Active), HaveField("Degraded", true)))
}

func TestADemotionThatIsStoredAfterAnOutageStaysButPermitsNoAction(t *testing.T) {
	f := newFixture(t, 5).proveAll()
	f.store(f.demoteWithoutStoring())
	f.run(time.Second)
	f.Expect(f.getState()).To(Equal(membership.Suspect))
	f.Expect(f.getEvidence().Current).To(BeFalse())
	f.reportOnSubject(4, down, 9)
	f.Expect(f.getEvidence().Current).To(BeTrue())
}

func TestAViewExpiresWhenTheEvaluatorStopsRunning(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.keepReporting(5 * time.Second)
	f.Expect(f.view.GetEvidence(f.now.Add(2*time.Second), subject).Current).To(BeTrue())
	f.Expect(f.view.GetEvidence(f.now.Add(3*time.Second), subject).Current).To(BeFalse())
}

func TestKubeletIsNotDownWhileNoKubeletCanRenew(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.Handle(f.now, evaluator.NodeUpdated{Name: subject, LeaseDuration: 40 * time.Second})
	reportAccepted := func() {
		for _, witness := range f.getWitnesses(subject) {
			f.Expect(f.writeReport(witness, subject, membership.StatusTimeout, 3, func(r *wire.Report) { r.TCP = membership.TCPAccepted })).To(Succeed())
		}
	}
	f.repeat(40*time.Second, reportAccepted)
	f.Expect(f.getStatus(subject).Reason).To(Equal(v1alpha1.ReasonProberUnresponsive))

	f.Handle(f.now, evaluator.LeaseRenewed{Name: "n1"})
	f.repeat(5*time.Second, reportAccepted)
	f.Expect(f.getStatus(subject).Reason).To(Equal(v1alpha1.ReasonNodeHung))
}

func TestNewLeaderPermitsNoEvictionUntilItKnowsWhetherTheKubeletOfAStoppedProberRuns(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.keepReporting(5 * time.Second)
	f.changeLeader()
	f.run(stepDuration)
	f.Handle(f.now, evaluator.NodeUpdated{Name: subject, Pod: evaluator.PodFailed, LeaseDuration: 40 * time.Second})
	f.keepReporting(15 * time.Second)
	f.Expect(f.getEvidence().Conclusive).To(BeFalse())
	f.Expect(f.getStatus(subject).HasNodeFault()).To(BeTrue())

	f.Handle(f.now, evaluator.LeaseRenewed{Name: "n1"})
	f.keepReporting(6 * time.Second)
	f.Expect(f.getEvidence().Conclusive).To(BeTrue())
}

func TestANewEpochMakesTheEvidenceStale(t *testing.T) {
	f := newFixture(t, 3).proveAll()
	f.keepReporting(5 * time.Second)
	f.Expect(f.getEvidence().Conclusive).To(BeTrue())

	f.announce(subject, 2)
	f.run(stepDuration)
	f.Expect(f.getEvidence()).To(And(HaveField("Conclusive", false), HaveField("Current", false)))
}
