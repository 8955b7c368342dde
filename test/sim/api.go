package sim

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

const defaultWatchBackoff = 2 * time.Second

// API is the API server: a store of real API objects with delays, outages, and watches that merge updates and back off.
type API struct {
	// Writes counts the writes of Peers, PeerObservations and the VerificationRound, and the changes of a Node's taint.
	Writes     WriteCounts
	Rejections map[membership.Fault]int

	world   *World
	down    bool
	delay   time.Duration
	erratic bool
	// roundUnwritable and roundUnreadable take away the right to the VerificationRound from the controller and from the probers.
	roundUnwritable, roundUnreadable bool
	// readDelay is how long the controller's reads take.
	readDelay time.Duration
	// watchBackoff is the longest that the controller's watches take to reconnect after an outage.
	watchBackoff time.Duration
	busySince    time.Duration
	queue        queue
	store
}

// WriteCounts counts writes by kind.
type WriteCounts struct{ Reports, Heartbeats, PeerStatuses, ObservationStatuses, Rounds, Taints int }

// Sum returns the number of all writes.
func (c WriteCounts) Sum() int {
	return c.Reports + c.Heartbeats + c.PeerStatuses + c.ObservationStatuses + c.Rounds + c.Taints
}

// SetDown stops or starts the API server.
func (a *API) SetDown(down bool) {
	w := a.world
	w.recordHistory()
	if down && w.controller != nil {
		w.controller.watching = false
	}
	wasDown := a.down
	a.down = down
	if down || !wasDown {
		return
	}
	for _, n := range w.Nodes {
		a.reconnect(n)
	}
	w.After(w.between(a.watchBackoff-defaultWatchBackoff, a.watchBackoff), func() {
		if w.controller != nil && !a.down {
			w.controller.relist()
		}
	})
}

// SetDelay makes each write take about this long.
func (a *API) SetDelay(d time.Duration) {
	a.world.recordHistory()
	a.delay, a.erratic = d, false
}

// SetBusy makes each of the probers' writes take anything up to this long. The controller's skip that queue.
func (a *API) SetBusy(d time.Duration) {
	a.SetDelay(d)
	a.erratic, a.busySince = true, a.world.now
}

// SetReadDelay makes each of the controller's reads take anything up to this long, so that some time out.
func (a *API) SetReadDelay(d time.Duration) {
	a.world.recordHistory()
	a.readDelay = d
}

func (a *API) getLatency(queued bool) time.Duration {
	switch {
	case a.erratic && !queued:
		return a.world.between(3*time.Millisecond, 20*time.Millisecond+a.delay/20)
	case a.erratic:
		return a.world.between(3*time.Millisecond, 20*time.Millisecond+a.delay)
	}
	return a.world.between(3*time.Millisecond+a.delay*9/10, 20*time.Millisecond+a.delay*11/10)
}

func (a *API) getReadLatency() time.Duration {
	return a.world.between(time.Millisecond, 5*time.Millisecond+a.readDelay)
}

func (a *API) isReachableFrom(n *Node) bool { return !a.down && !n.apiCut }

// notifyController is the controller's watch. deliver reads the object when it runs, so quick updates merge.
func (a *API) notifyController(deliver func(*controller)) {
	w := a.world
	w.After(w.between(time.Millisecond, 10*time.Millisecond+a.delay/10), func() {
		if c := w.controller; c != nil && c.watching {
			deliver(c)
			c.processReady()
		}
	})
}
