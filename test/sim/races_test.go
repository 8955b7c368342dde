package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/test/sim"
)

// Each race here is one of milliseconds, so its test sweeps the timing, and fails unless some run has the race.

func TestADemotionThatIsStoredAsAnOutageEnds(t *testing.T) {
	t.Parallel()
	raceCount := 0
	for lead := 3 * time.Second; lead < 5*time.Second; lead += 20 * time.Millisecond {
		for outage := 300 * time.Millisecond; outage < 3*time.Second; outage *= 2 {
			w := sim.New(sim.Defaults(1, 3))
			if err := w.Begin(); err != nil {
				t.Fatal(err)
			}
			runCommands(t, w, "watch-backoff 0s", "crash n1", fmt.Sprint("wait ", lead), "api-down", fmt.Sprint("wait ", outage))
			changeCount := len(w.Nodes[0].Changes)
			runCommands(t, w, "heal", "wait 1s", "expect all Ready Proven links=LinksWork within 15s")
			if changeCount == 0 && len(w.Nodes[0].Changes) > 0 {
				raceCount++
			}
		}
	}
	if raceCount == 0 {
		t.Error("no demotion was stored after the outage, so the race was not tested")
	}
}

// Witnesses prove a peer while there is no majority component, and are outside one by the time that is stored. Their proof stays valid.
func TestAProofThatIsStoredAfterItsWitnessesLeftTheMajority(t *testing.T) {
	t.Parallel()
	raceCount := 0
	for seed := range uint64(40) {
		w := sim.New(sim.Defaults(seed, 7))
		runCommands(t, w, "cut minority !minority", "api-slow 200ms")
		unproven := slices.Clone(w.Nodes)
		w.WaitUntil(5*time.Second, time.Millisecond, func() bool {
			unproven = slices.DeleteFunc(unproven, func(n *sim.Node) bool {
				status := n.Status()
				if status.Proven && status.ProofCount > 0 && status.Factors.Proof == 0 {
					raceCount++
				}
				return status.Proven
			})
			return len(unproven) == 0
		})
		runCommands(t, w, "heal", "expect all Ready Proven within 15s")
	}
	if raceCount == 0 {
		t.Error("no proof was stored after its witnesses had left the majority component, so the race was not tested")
	}
}
