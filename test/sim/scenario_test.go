package sim_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/peerwatch/peerwatch/test/sim"
)

var (
	scenarioDirectory = flag.String("scenarios", "scenarios", "directory of the scenarios to run")
	firstSeed         = flag.Uint64("seed", 1, "first seed")
	seeds             = flag.Uint64("seeds", 1, "seeds for each scenario at each size")
	traced            = flag.Bool("show", false, "print each stored change")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // a world is small and makes garbage fast
	m.Run()
}

func tracer() io.Writer {
	if *traced {
		return os.Stdout
	}
	return nil
}

func TestScenarios(t *testing.T) {
	files, err := filepath.Glob(*scenarioDirectory + "/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no scenarios", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		scenario, err := sim.ParseScenario(string(text))
		if err != nil {
			t.Fatal(file, err)
		}
		for _, size := range scenario.Sizes {
			t.Run(fmt.Sprintf("%s/%d", strings.TrimSuffix(filepath.Base(file), ".txt"), size), func(t *testing.T) {
				t.Parallel()
				for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
					if err := scenario.Play(seed, size, tracer()); err != nil {
						t.Errorf("-seed=%d: %v", seed, err)
					}
				}
			})
		}
	}
}
