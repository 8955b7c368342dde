package membership

import (
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// scenario drives a Machine with words: + is a good round, - a failed one, ? a
// good one too weak to promote, a number the seconds that pass, and a state
// is what the machine must be in by then.
type scenario struct {
	Machine
	now time.Time
}

func newScenario() *scenario { return &scenario{NewMachine(DefaultHysteresis()), start} }

var signals = map[rune]Signal{'+': {Good: true}, '-': {}, '?': {Good: true, Unproven: true}}

func (s *scenario) runSteps(t *testing.T, words string) *scenario {
	t.Helper()
	for i, word := range strings.Fields(words) {
		if seconds, err := strconv.Atoi(word); err == nil {
			s.now = s.now.Add(time.Duration(seconds) * time.Second)
			s.Expire(s.now)
		} else if strings.Trim(word, "+-?") == "" {
			for _, round := range word {
				s.Apply(s.now, signals[round])
			}
		} else if s.State() != State(word) {
			t.Fatalf("%s at word %d of %q", s.State(), i+1, words)
		}
	}
	return s
}

func TestHysteresis(t *testing.T) {
	for name, words := range map[string]string{
		"the third miss demotes":                  "ACTIVE -- ACTIVE - SUSPECT",
		"a good round resets the demote counter":  "-- + -- ACTIVE - SUSPECT",
		"the second good round promotes":          "--- + SUSPECT + ACTIVE",
		"a miss resets the promote counter":       "--- + - + SUSPECT + ACTIVE",
		"a recovered peer gets all its misses":    "------ ++ -- ACTIVE - SUSPECT",
		"time alone demotes nobody":               "-- 9999 ACTIVE",
		"the hold ends with no new report":        "--- 89 SUSPECT 1 INACTIVE",
		"more misses do not move the hold":        "--- 50 --- 39 - SUSPECT 1 INACTIVE",
		"one good round clears the hold":          "--- 89 + 9999 SUSPECT",
		"the next miss starts the hold again":     "--- 89 + 5 - 89 SUSPECT 1 INACTIVE",
		"INACTIVE needs two good rounds at first": "--- 90 89 + INACTIVE + ACTIVE",
		"INACTIVE needs one good round later":     "--- 90 90 + ACTIVE",
		"misses revive nothing":                   "--- 90 --- 90 --- INACTIVE",
		"weak proof clears the hold and no more":  "--- 89 ???? 9999 SUSPECT",
		"weak proof does not revive":              "--- 90 90 ???? INACTIVE",
		"a flap must stay good for 2 s":           "--- ++ --- ++ 1 + SUSPECT 1 + ACTIVE",
		"a miss starts that wait again":           "--- ++ --- ++ 1 - ++ 1 + SUSPECT 1 + ACTIVE",
		"so does weak proof":                      "--- ++ --- ++ 1 ? + 1 + SUSPECT 1 + ACTIVE",
		"a demotion within 10 min is a flap":      "--- ++ 599 --- ++ SUSPECT",
		"10 good minutes forgive every flap":      "--- ++ --- ++ 2 + ACTIVE 600 --- ++ ACTIVE",
		"later flaps wait for 8, 32, 90 and 90 s": "--- ++ --- + 2 + --- + 7 + SUSPECT 1 + ACTIVE --- + 31 + SUSPECT 1 + ACTIVE --- + 89 + SUSPECT 1 + ACTIVE --- + 89 + SUSPECT 1 + ACTIVE",
	} {
		t.Run(name, func(t *testing.T) { newScenario().runSteps(t, words) })
	}
}

func TestThresholdsAreSettings(t *testing.T) {
	rules := Hysteresis{Demote: 1, Promote: 4, Grace: 2, DeadHold: 10 * time.Second}
	(&scenario{NewMachine(rules), start}).runSteps(t, "- SUSPECT ++ 99 SUSPECT - 9 + 1 INACTIVE ++ INACTIVE + ACTIVE")
}

func TestCounters(t *testing.T) {
	for words, expected := range map[string][2]int{
		"--": {0, 2}, "--+": {1, 0}, "++-": {0, 1}, "---": {0, 0}, "----": {0, 1}, "---+": {1, 0}, "---++": {0, 0},
	} {
		good, bad := newScenario().runSteps(t, words).Counters()
		NewWithT(t).Expect([2]int{good, bad}).To(Equal(expected), words)
	}
}

func TestDroppedStreaksCountForNothing(t *testing.T) {
	s := newScenario().runSteps(t, "--")
	s.DropStreaks()
	s.runSteps(t, "-- ACTIVE - SUSPECT +").DropStreaks()
	s.runSteps(t, "+ SUSPECT + ACTIVE")
}

func TestAReportedStreakIsNotAddedUp(t *testing.T) {
	s := newScenario()
	for range 5 {
		s.Apply(s.now, Signal{Streak: 2})
	}
	s.runSteps(t, "ACTIVE").Apply(s.now, Signal{Streak: 3})
	s.runSteps(t, "SUSPECT").Apply(s.now, Signal{Good: true, Streak: 2})
	s.runSteps(t, "ACTIVE")
}

func TestExtraRoundsRaiseTheFailureThreshold(t *testing.T) {
	s := newScenario()
	s.Apply(s.now, Signal{Streak: 4, ExtraRounds: 2})
	s.runSteps(t, "ACTIVE").Apply(s.now, Signal{ExtraRounds: 2})
	s.runSteps(t, "SUSPECT")
}

func TestARevokedDemotionIsNoFlap(t *testing.T) {
	s := newScenario().runSteps(t, "---")
	s.RevokeDemotion(s.now)
	s.runSteps(t, "ACTIVE 999 ACTIVE --- ++ ACTIVE")
}

func TestRestore(t *testing.T) {
	for before, after := range map[string]string{
		"--- 60":           "29 SUSPECT 1 INACTIVE",
		"--- 60 +":         "999 SUSPECT",
		"--- 90":           "INACTIVE + INACTIVE + ACTIVE",
		"--- ++ ---":       "++ 1 + SUSPECT 1 + ACTIVE",
		"--- ++ --- + 2 +": "ACTIVE --- + 7 + SUSPECT 1 + ACTIVE",
	} {
		old, next := newScenario().runSteps(t, before), newScenario()
		next.now = start.AddDate(0, 0, -21) // another machine's clock
		next.Restore(next.now, old.GetSnapshot(old.now))
		next.runSteps(t, after)
	}
}

func TestEveryHistoryKeepsTheRules(t *testing.T) {
	type step struct {
		Round rune
		Wait  uint8
	}
	anyStep := rapid.Custom(func(t *rapid.T) step {
		return step{rapid.SampledFrom([]rune("++---?")).Draw(t, "round"), rapid.Uint8().Draw(t, "wait")}
	})
	forAll(t, func(t *rapid.T, g Gomega) {
		s, rounds, lastLife := newScenario(), "", start
		for _, step := range rapid.SliceOfN(anyStep, 10, 100).Draw(t, "steps") {
			s.now = s.now.Add(time.Duration(step.Wait) * time.Second)
			before, since := s.State(), s.since
			if s.Expire(s.now); s.State() != before {
				g.Expect(Transition{before, s.State()}).To(Equal(Transition{Suspect, Inactive}))
				g.Expect(min(s.now.Sub(since), s.now.Sub(lastLife))).To(BeNumerically(">=", 90*time.Second))
			}
			from := s.State()
			change, moved := s.Apply(s.now, signals[step.Round])
			if rounds += string(step.Round); step.Round != '-' {
				lastLife = s.now
			}
			good, bad := s.Counters()
			g.Expect(min(good, bad)).To(BeZero())
			switch {
			case !moved:
				g.Expect(s.State()).To(Equal(from))
				g.Expect(from == Active && strings.HasSuffix(rounds, "---")).To(BeFalse())
			case from == Active:
				g.Expect(change).To(Equal(Transition{Active, Suspect}))
				g.Expect(rounds).To(HaveSuffix("---"))
			default:
				g.Expect(change).To(Equal(Transition{from, Active}))
				g.Expect(rounds).To(HaveSuffix("+"))
				g.Expect(from == Suspect && strings.HasSuffix(rounds, "-+")).To(BeFalse())
			}
		}
	})
}
