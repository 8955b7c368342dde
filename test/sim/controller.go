package sim

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/evaluation/adapter"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
)

// writeRetryDelay is how long a write to an API server that is down takes to fail.
const writeRetryDelay = time.Second

// controller is one leader's term. It does the I/O that controllers/evaluation does, around the same adapter.
type controller struct {
	world   *World
	adapter *adapter.Adapter

	nodeWatch, podWatch, leaseWatch, roundWatch, peerWatch, observationWatch syncer
	// watching is false from the start of an API outage until the watches have reconnected.
	watching bool

	// lostLeader is the node of the leader that a standby waits to replace, since startedAt. It is nil for a leader.
	lostLeader *Node
	startedAt  time.Duration

	view evaluator.View
	// deadline is when a call of processReady is scheduled.
	deadline time.Time
}

// StopController kills the leader.
func (w *World) StopController() {
	w.recordHistory()
	w.controller = nil
}

// StartController starts a new leader, as soon as there is an API server.
func (w *World) StartController() {
	if w.controller != nil {
		return
	}
	if w.API.down {
		w.After(time.Second, w.StartController)
		return
	}
	w.startTerm(nil)
}

func (w *World) startTerm(lostLeader *Node) {
	w.recordHistory()
	a := adapter.New(w.getTime(), adapter.Options{Config: w.Evaluator, ProbersArePods: true, Standby: lostLeader != nil},
		evaluator.Dependencies{Verify: cheapVerify, Rand: rand.New(rand.NewPCG(w.rand.Uint64(), 0)), Budget: flowcontrol.NewBudget()})
	c := &controller{
		world: w, adapter: a, watching: true, lostLeader: lostLeader, startedAt: w.now,
		nodeWatch:        newWatch(w, w.API.nodes, a.OnNodeUpdate, a.OnNodeDelete),
		podWatch:         newWatch(w, w.API.pods, a.OnPodUpdate, a.OnPodDelete),
		leaseWatch:       newWatch(w, w.API.leases, a.OnLeaseUpdate, a.OnLeaseDelete),
		roundWatch:       newWatch(w, w.API.rounds, a.OnRoundUpdate, a.OnRoundDelete),
		peerWatch:        newWatch(w, w.API.peers, a.OnPeerUpdate, a.OnPeerDelete),
		observationWatch: newWatch(w, w.API.observations, a.OnObservationUpdate, a.OnObservationDelete),
	}
	w.controller = c
	c.relist()
	c.checkContact()
}

func (c *controller) isRunning() bool { return c.world.controller == c }

func (c *controller) relist() {
	c.world.recordHistory()
	c.watching = true
	for _, watch := range []syncer{c.nodeWatch, c.podWatch, c.leaseWatch, c.roundWatch, c.peerWatch, c.observationWatch} {
		watch.syncAll()
	}
	c.processReady()
}

// checkContact makes one read, which times out after timing.ContactTimeout, and schedules the next.
func (c *controller) checkContact() {
	w := c.world
	latency := w.API.getReadLatency()
	w.After(min(latency, timing.ContactTimeout), func() {
		switch {
		case !c.isRunning():
			return
		case !c.watching:
			c.adapter.OnWatchesLost(w.getTime())
		case latency < timing.ContactTimeout:
			c.adapter.OnAPIAnswered(w.getTime())
		}
		c.processReady()
		w.After(timing.ContactInterval-latency, c.checkContact)
	})
}

func (c *controller) processReady() {
	w := c.world
	ready := c.adapter.Ready(w.getTime(), w.getTime())
	c.view = ready.View
	if c.isStandby() && c.mayTakeLease() {
		c.takeLease()
		return
	}
	for _, rejection := range ready.Rejections {
		w.API.Rejections[rejection.Fault]++
		w.trace("rejected: %v", rejection)
	}
	for _, write := range ready.Writes {
		c.startWrite(write)
	}
	if ready.Evaluated && !c.isStandby() {
		c.applyActions()
	}
	if !c.deadline.After(w.getTime()) || ready.Deadline.Before(c.deadline) {
		c.deadline = ready.Deadline
		w.After(ready.Deadline.Sub(w.getTime()), func() {
			if c.isRunning() && c.deadline.Equal(ready.Deadline) {
				c.processReady()
			}
		})
	}
}

// startWrite commits a write even if its leader has died meanwhile. The response to a write can be lost, or overtake the watch.
func (c *controller) startWrite(write adapter.Write) {
	w, api := c.world, &c.world.API
	respond := func(delay time.Duration, getOutcome func() adapter.Outcome) {
		w.After(delay, func() {
			if c.isRunning() {
				c.adapter.Advance(w.getTime(), write, getOutcome())
				c.processReady()
			}
		})
	}
	fail := func() adapter.Outcome { return adapter.Outcome{} }
	if _, isRound := write.Object.(*v1alpha1.VerificationRound); api.down || isRound && api.roundUnwritable {
		respond(writeRetryDelay, fail)
		return
	}
	w.After(api.getLatency(false), func() {
		api.queue.join(writing, func() {
			if api.down {
				respond(writeRetryDelay, fail)
				return
			}
			outcome := api.applyWrite(write)
			respond(api.getReadLatency(), func() adapter.Outcome {
				switch {
				case api.down:
					return adapter.Outcome{}
				case outcome.Conflict:
					outcome.Current = api.getCurrent(write.Object)
				}
				return outcome
			})
		}, nil)
	})
}

// syncer is a watch of any kind.
type syncer interface {
	// sync passes on the stored version of one object, if that has changed.
	sync(name string)
	syncAll()
}

// watch is an informer for one kind.
type watch[T adapter.Object] struct {
	world          *World
	stored, cached map[string]T
	synced         bool
	onUpdate       func(time.Time, T, bool)
	onDelete       func(time.Time, T)
}

func newWatch[T adapter.Object](w *World, stored map[string]T, onUpdate func(time.Time, T, bool), onDelete func(time.Time, T)) *watch[T] {
	return &watch[T]{world: w, stored: stored, cached: map[string]T{}, onUpdate: onUpdate, onDelete: onDelete}
}

func (w *watch[T]) sync(name string) {
	object, exists := w.stored[name]
	cached, wasCached := w.cached[name]
	switch {
	case exists && (!wasCached || cached.GetResourceVersion() != object.GetResourceVersion()):
		w.cached[name] = object
		w.onUpdate(w.world.getTime(), object, !w.synced)
	case !exists && wasCached:
		delete(w.cached, name)
		w.onDelete(w.world.getTime(), cached)
	}
}

func (w *watch[T]) syncAll() {
	for _, name := range slices.Concat(getSortedNames(w.cached), getSortedNames(w.stored)) {
		w.sync(name)
	}
	w.synced = true
}

func getSortedNames[T any](objects map[string]T) []string { return slices.Sorted(maps.Keys(objects)) }
