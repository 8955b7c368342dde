package sim_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/test/sim"
)

var (
	massFailureSize = flag.Int("peers", 120, "peers in TestMassFailure, of which a quarter die")
	apiCapacity     = flag.Float64("capacity", 0, "writes a second that the API server takes in TestMassFailure; 0 for any number")
)

func TestMassFailure(t *testing.T) {
	t.Parallel()
	const maxWritesPerDeath = 8
	options := sim.Defaults(*firstSeed, *massFailureSize)
	options.SkipInvariants = true
	w := sim.New(options)
	// The wait is for the first status of each observation.
	runCommands(t, w, "expect all Ready within 60s", fmt.Sprint("wait ", 20*time.Second+time.Duration(*massFailureSize)*80*time.Millisecond))
	w.Trace = tracer()
	w.API.SetCapacity(*apiCapacity)
	w.API.Writes = sim.WriteCounts{}
	startedAt := w.Now()
	runCommands(t, w, "power quarter", "expect quarter SUSPECT within 60s")

	writesPerDeath := float64(w.API.Writes.Sum()) / float64(*massFailureSize/4)
	t.Logf("%.2f writes per death in %s: %+v", writesPerDeath, (w.Now() - startedAt).Round(time.Millisecond), w.API.Writes)
	if writesPerDeath > maxWritesPerDeath {
		t.Errorf("%.2f writes per death exceed %d", writesPerDeath, maxWritesPerDeath)
	}
	w.Run(10 * time.Second)
	for _, n := range w.Nodes[*massFailureSize/4:] {
		if last := n.Changes[len(n.Changes)-1]; last.At > startedAt {
			t.Errorf("%s is alive, and changed to %s", n.Label, last.Phase)
		}
	}
}

func runCommands(t *testing.T, w *sim.World, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if err := w.Do(line); err != nil || len(w.Violations) > 0 {
			t.Fatalf("%q: %v %v", line, err, w.Violations)
		}
	}
}
