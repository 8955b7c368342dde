package sim_test

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/peerwatch/peerwatch/test/sim"
)

var histories = flag.Uint64("histories", 150, "random fault histories, from -seed on")

func playHistory(t *testing.T, seed uint64, trace *strings.Builder) {
	text := sim.History(seed)
	scenario, err := sim.ParseScenario(text)
	if err == nil && trace != nil {
		err = scenario.Play(seed, scenario.Sizes[0], trace)
	} else if err == nil {
		err = scenario.Play(seed, scenario.Sizes[0], tracer())
	}
	if err != nil {
		t.Errorf("-seed=%d -histories=1: %v\nKeep it under scenarios/:\n%s", seed, err, text)
	}
}

func TestHistories(t *testing.T) {
	shards := uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			for i := shard; i < *histories; i += shards {
				playHistory(t, *firstSeed+i, nil)
			}
		})
	}
}

func TestASeedReproducesARun(t *testing.T) {
	for seed := range uint64(10) {
		var first, second strings.Builder
		playHistory(t, seed, &first)
		playHistory(t, seed, &second)
		if first.Len() == 0 || first.String() != second.String() {
			t.Errorf("seed %d gave two different runs", seed)
		}
	}
}
