// Package sim runs the product's own detector, wire format, evaluator, adapter and action rules in virtual
// time, over a network and an API server that can be made to fail. A seed reproduces a run.
package sim

import (
	"container/heap"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Options describe a world.
type Options struct {
	Seed  uint64
	Size  int
	Zones int
	// Standalone peers trust each other's keys, and have no API server or controller.
	Standalone bool
	Detector   detector.Config
	Evaluator  evaluator.Config
	// SkipInvariants is for a large cluster, because checking them takes time quadratic in its size.
	SkipInvariants bool
	// Trace, if set, gets a line for each stored change.
	Trace io.Writer
}

// Defaults returns the options of a cluster with default settings.
func Defaults(seed uint64, size int) Options {
	return Options{Seed: seed, Size: size, Detector: detector.DefaultConfig(), Evaluator: evaluator.DefaultConfig()}
}

// World is a cluster in virtual time.
type World struct {
	Options
	Nodes []*Node
	// Externals are the enrolled peers that have no Node.
	Externals []*Node
	Net       Network
	API       API
	// Violations lists each invariant that was broken.
	Violations []string

	rand       *rand.Rand
	now        time.Duration
	events     events
	scheduled  int64
	byName     map[membership.Name]*Node
	circle     []*Node
	controller *controller
	// round is the stored verification round.
	round wire.Round
	clusterHistory
}

var origin = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// New starts every node within the first second.
func New(o Options) *World {
	w := &World{Options: o, rand: rand.New(rand.NewPCG(o.Seed, uint64(o.Size))), byName: map[membership.Name]*Node{}}
	w.Net.reset()
	w.API = API{world: w, watchBackoff: defaultWatchBackoff, queue: queue{world: w}, store: newStore(), Rejections: map[membership.Fault]int{}}
	for i := range o.Size {
		w.Nodes = append(w.Nodes, newNode(w, i, fmt.Sprint("n", i+1)))
	}
	for _, n := range w.Nodes {
		w.After(w.between(0, time.Second), n.Start)
		if !o.Standalone {
			n.storeNode(corev1.ConditionTrue)
			n.storePod()
			w.After(w.between(0, leaseDuration/4), n.renewLease)
		}
	}
	if !o.Standalone {
		w.After(time.Second, w.StartController)
		w.After(time.Second, w.checkPeriodically)
	}
	return w
}

// Now is the virtual time since the start.
func (w *World) Now() time.Duration { return w.now }

// getTime is the clock of the API server and the controller.
func (w *World) getTime() time.Time { return origin.Add(w.now) }

func (w *World) findNode(name string) *Node { return w.byName[membership.Name(name)] }

// After schedules f.
func (w *World) After(delay time.Duration, f func()) {
	w.scheduled++
	heap.Push(&w.events, event{at: w.now + max(delay, 0), order: w.scheduled, run: f})
}

// Run lets time pass.
func (w *World) Run(span time.Duration) {
	end := w.now + span
	for len(w.events) > 0 && w.events[0].at <= end {
		e := heap.Pop(&w.events).(event)
		w.now = e.at
		e.run()
	}
	w.now = end
}

// WaitUntil lets time pass until done, and reports how long that took and whether it was within the limit.
func (w *World) WaitUntil(limit, every time.Duration, done func() bool) (time.Duration, bool) {
	start := w.now
	for !done() {
		if w.now-start >= limit {
			return limit, false
		}
		w.Run(every)
	}
	return w.now - start, true
}

func (w *World) between(low, high time.Duration) time.Duration {
	return low + time.Duration(w.rand.Int64N(int64(high-low)+1))
}

func (w *World) chance(p float64) bool { return p > 0 && w.rand.Float64() < p }

func (w *World) trace(format string, args ...any) {
	if w.Trace != nil {
		fmt.Fprintf(w.Trace, "%8.3f %s\n", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

type event struct {
	at    time.Duration
	order int64
	run   func()
}

type events []event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e events) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].order < e[j].order
}
func (e *events) Push(x any) { *e = append(*e, x.(event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
