package detector

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// These are the cases of the membership model that depend on how a prober counts its rounds. The evaluator's tests have the others.

// runRound runs until one more round to n1 has ended, and returns the link's state with its promote and demote counters.
func (b *fixture) runRound(answered bool) (state membership.State, counters [2]int) {
	b.answering[name(1)] = answered
	l := b.links[0]
	for hits, misses := l.hits, l.misses; l.hits == hits && l.misses == misses; {
		b.run(10 * time.Millisecond)
	}
	counters[0], counters[1] = l.machine.Counters()
	return l.machine.State(), counters
}

func expectRounds(g Gomega, b *fixture, answered bool, state membership.State, counters ...[2]int) {
	for _, expected := range counters {
		actualState, actual := b.runRound(answered)
		g.Expect(actual).To(Equal(expected))
		g.Expect(actualState).To(Equal(state))
	}
}

func TestE4AndE10MissesCountFromTheFirstRoundAndLaterRoundsMeetTheNewState(t *testing.T) {
	g, b := NewWithT(t), newFixture(t, 1)
	expectRounds(g, b, false, membership.Active, [2]int{0, 1}, [2]int{0, 2})
	expectRounds(g, b, false, membership.Suspect, [2]int{0, 0}, [2]int{0, 1})
	expectRounds(g, b, true, membership.Suspect, [2]int{1, 0})
}

func TestE5OneFailedRoundWritesNoFailureReport(t *testing.T) {
	g, b := NewWithT(t), newFixture(t, 1)
	expectRounds(g, b, true, membership.Active, [2]int{1, 0})
	expectRounds(g, b, false, membership.Active, [2]int{0, 1})
	expectRounds(g, b, true, membership.Active, [2]int{1, 0})
	g.Expect(b.takeFailureReports()).To(BeEmpty())
}

func TestE9ALongInactiveLinkReturnsOnOneGoodRound(t *testing.T) {
	g, b := NewWithT(t), newFixture(t, 1)
	b.answering[name(1)] = false
	b.run(185 * time.Second)
	state, _ := b.runRound(false)
	g.Expect(state).To(Equal(membership.Inactive))
	expectRounds(g, b, true, membership.Active, [2]int{0, 0})
	expectRounds(g, b, false, membership.Active, [2]int{0, 1})
}
