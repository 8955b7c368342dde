package bench

import (
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/test/sim"
)

var peerwatch = simulated("peerwatch", func(*sim.Options) {})

// peerwatchSlower probes once a second and needs 1.5 s of silence, as 0.1.0 does.
var peerwatchSlower = simulated("slower rounds", func(o *sim.Options) {
	c := &o.Detector
	c.Interval, c.Jitter, c.AttemptGap = time.Second, 100*time.Millisecond, 100*time.Millisecond
	c.PadEvery, c.LossWindow, c.MaxExtraRounds = 3, 20, 12
})

// simulated is the product's detector and evaluator in the simulator.
func simulated(name string, tune func(*sim.Options)) system {
	return system{name, func(t *testing.T, seed uint64, size int, use func(subject)) {
		options := sim.Defaults(seed, size)
		tune(&options)
		w := sim.New(options)
		check(w.Begin())
		use(world{w, t})
	}}
}

type world struct {
	*sim.World
	t *testing.T
}

func (w world) run(span time.Duration) { w.Run(span) }

func (w world) setLoss(share float64) {
	w.Impair(w.Nodes, w.Nodes, func(p *sim.Path) { p.Loss = share })
}

func (w world) setOffline(node int, offline bool) { w.Nodes[node].SetOffline(offline) }

func (w world) setStalled(node int, stalled bool) {
	if stalled {
		w.Nodes[node].Freeze(false)
	} else {
		w.Nodes[node].Thaw()
	}
}

func (w world) crash(node int) time.Duration {
	w.Nodes[node].PowerOff()
	took, found := w.WaitUntil(10*time.Minute, 10*time.Millisecond, func() bool { return w.isDeclaredDead(node) })
	if !found {
		w.t.Fatal("the simulator gave no verdict on a crash")
	}
	return took
}

func (w world) isDeclaredDead(node int) bool {
	mark := w.Nodes[node].GetPhase()
	return mark == sim.Suspect || mark == sim.Inactive
}

func (w world) counts() (c counts) {
	for _, n := range w.Nodes {
		for _, change := range n.Changes {
			switch change.Phase {
			case sim.Suspect:
				c.verdicts++
			case sim.Degraded:
				c.warnings++
			}
		}
	}
	return c
}
