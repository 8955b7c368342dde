package bench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// subject is a cluster in virtual time, with every member up.
type subject interface {
	run(span time.Duration)
	setLoss(share float64)
	setOffline(node int, offline bool)
	setStalled(node int, stalled bool)
	// crash ends a node for good, and returns the time until the verdict on it.
	crash(node int) time.Duration
	// isDeclaredDead is true while there is a verdict on a node.
	isDeclaredDead(node int) bool
	counts() counts
}

// counts are the verdicts so far, and the warnings: Degraded, or memberlist's suspicion.
type counts struct{ verdicts, warnings int }

// system gives use a new cluster.
type system struct {
	name string
	with func(t *testing.T, seed uint64, size int, use func(subject))
}

// faultModel is what goes wrong while no node dies. With one seed, every system gets the same episodes.
type faultModel struct {
	name string
	loss float64
	// Each node has episodes, every apart on average.
	every   time.Duration
	length  func(*rand.Rand) time.Duration
	episode func(s subject, node int, on bool)
}

var (
	calm    = faultModel{name: "none"}
	outages = faultModel{
		name: "outages 1% of the time, mean 1 s", every: 99 * time.Second, episode: subject.setOffline,
		length: func(r *rand.Rand) time.Duration { return exponential(r, time.Second) },
	}
)

func loss(percent int) faultModel {
	return faultModel{name: fmt.Sprintf("%d%% loss", percent), loss: float64(percent) / 100}
}

func stalls(length time.Duration) faultModel {
	return faultModel{
		name: fmt.Sprintf("%.0f s stall every 10 min", length.Seconds()), every: 10 * time.Minute, episode: subject.setStalled,
		length: func(*rand.Rand) time.Duration { return length },
	}
}

func exponential(r *rand.Rand, mean time.Duration) time.Duration {
	return time.Duration(r.ExpFloat64() * float64(mean))
}

// play lets span pass. Episodes have ended when it returns, and loss goes on.
func (m faultModel) play(s subject, seed uint64, size int, span time.Duration) {
	type event struct {
		at   time.Duration
		node int
		on   bool
	}
	var events []event
	r := rand.New(rand.NewPCG(seed, 0))
	for node := 0; node < size && m.episode != nil; node++ {
		for at := exponential(r, m.every); at < span; at += exponential(r, m.every) {
			events = append(events, event{at, node, true})
			at = min(at+m.length(r), span)
			events = append(events, event{at, node, false})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	s.setLoss(m.loss)
	var now time.Duration
	for _, e := range events {
		s.run(e.at - now)
		now = e.at
		m.episode(s, e.node, e.on)
	}
	s.run(span - now)
}

// rate is what was counted, and in how many node-days.
type rate struct {
	counts
	days float64
}

func (r rate) perDay() float64 { return float64(r.verdicts) / r.days }

func (r rate) String() string {
	return fmt.Sprintf("%.1f (%d in %.1f; %.0f)", r.perDay(), r.verdicts, r.days, float64(r.warnings)/r.days)
}

// falseVerdicts runs one cluster for the node-days that were asked for, or until its rate is known to about a tenth.
func (m faultModel) falseVerdicts(t *testing.T, sys system, size int) (r rate) {
	const enough, part = 100, 0.1
	sys.with(t, 1, size, func(s subject) {
		for seed := uint64(1); r.days < *nodeDays && r.verdicts < enough; seed++ {
			m.play(s, seed, size, time.Duration(part*float64(24*time.Hour))/time.Duration(size))
			r = rate{s.counts(), float64(seed) * part}
		}
	})
	return r
}

// detection crashes one node in each of several clusters that have lived with the fault for a while.
func (m faultModel) detection(t *testing.T, sys system, size int) (took samples) {
	history := 20 * time.Second
	if m.episode != nil {
		history = 15 * time.Minute
	}
	for seed := range uint64(*trials) {
		sys.with(t, seed, size, func(s subject) {
			m.play(s, seed, size, history+exponential(rand.New(rand.NewPCG(seed, 1)), 5*time.Second))
			for s.isDeclaredDead(0) {
				s.run(time.Second)
			}
			took = append(took, s.crash(0))
		})
	}
	return took
}
