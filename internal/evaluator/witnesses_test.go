package evaluator_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// reportPartition has every witness report truly on a cut between side and the rest.
func (f *fixture) reportPartition(duration time.Duration, side []membership.Name) {
	f.repeat(duration, func() {
		for target := range f.keys {
			for _, w := range f.getWitnesses(target) {
				if slices.Contains(side, w) == slices.Contains(side, target) {
					f.writeReports(w, up, target)
				} else {
					f.writeReports(w, down, target)
				}
			}
		}
	})
}

func (f *fixture) getSuspects() (names []membership.Name) {
	for name := range f.keys {
		if f.getStatus(name).State == membership.Suspect {
			names = append(names, name)
		}
	}
	return names
}

func TestAPeerWhoseWitnessesAreAllCutOffWithItGetsSupplementalOnes(t *testing.T) {
	f := newFixture(t, 16).proveAll()
	side := append(f.getWitnesses(subject), subject)
	f.reportPartition(2*time.Second, side)
	f.Expect(f.getWitnesses(subject)).To(HaveLen(7))
	f.reportPartition(5*time.Second, side)
	f.Expect(f.getSuspects()).To(ConsistOf(side))
}

// The larger side is 13 of 24, but no assigned link joins n0 to the other 12.
func TestAMajorityThatNoAssignedLinkJoinsIsFound(t *testing.T) {
	f := newFixture(t, 24).proveAll()
	candidates := f.getWitnesses(subject)
	for _, target := range f.getStatus(subject).Assignment.Targets {
		candidates = append(candidates, target.Name)
	}
	var side []membership.Name
	for _, name := range append(candidates, slices.Sorted(maps.Keys(f.keys))...) {
		if len(side) < 11 && name != subject && !slices.Contains(side, name) {
			side = append(side, name)
		}
	}
	f.reportPartition(9*time.Second, side)
	f.Expect(f.getSuspects()).To(ConsistOf(side))
}

func TestOnlyTheMajorityComponentCountsTowardConfidence(t *testing.T) {
	f := newFixture(t, 5).proveAll()
	f.reportPartition(5*time.Second, []membership.Name{"n3", "n4"})
	f.Expect(f.getStatus(subject).Factors.Confidence()).To(Equal(0.95))
}

func TestAWitnessThatStopsReportingIsReplacedUntilItReturns(t *testing.T) {
	f := newFixture(t, 12).proveAll()
	lost := f.getWitnesses(subject)[0]
	othersWrite := func() {
		for name := range f.keys {
			if name != lost {
				f.writeHeartbeat(name)
			}
		}
	}
	f.repeat(45*time.Second, othersWrite)
	f.Expect(f.getStatus(lost).IsReporting).To(BeFalse())
	f.Expect(f.getWitnesses(subject)).To(HaveLen(5))
	f.repeat(6*time.Second, othersWrite)
	f.Expect(f.getWitnesses(subject)).To(HaveLen(6))
	f.writeHeartbeat(lost)
	f.run(time.Second)
	f.Expect(f.getWitnesses(subject)).To(And(HaveLen(5), ContainElement(lost)))
}
