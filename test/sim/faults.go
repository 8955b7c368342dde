package sim

import (
	"slices"
	"time"
)

// PowerOff ends a node at once. Its pod's status stays as it was.
func (n *Node) PowerOff() {
	n.world.recordHistory()
	n.process, n.off = nil, true
}

// Freeze stops a node's processes. Packets wait in its socket unless it is asleep.
func (n *Node) Freeze(asleep bool) {
	n.world.recordHistory()
	if !n.frozen || n.onlyProberFrozen {
		n.frozen, n.asleep, n.frozenAt = true, asleep, n.world.now
		n.onlyProberFrozen = false
	}
}

// Thaw ends a freeze. A sleep, unlike a stall, also stopped the monotonic clock.
func (n *Node) Thaw() {
	n.world.recordHistory()
	backlog, slept := n.backlog, n.asleep
	n.frozen, n.asleep, n.backlog = false, false, nil
	n.onlyProberFrozen = false
	if slept {
		n.clock -= n.world.now - n.frozenAt
		n.StepClock()
	}
	for _, f := range backlog {
		f()
	}
	n.world.API.reconnect(n)
}

// StepClock does what the prober does when it sees the wall clock jump ahead. It ignores a step back.
func (n *Node) StepClock() {
	if p := n.process; p.isProbing() {
		n.call(p, p.driver.Wake)
	}
}

// SetOffline takes a node off the pod network, or puts it back.
func (n *Node) SetOffline(offline bool) {
	n.world.recordHistory()
	n.offline = offline
}

// SetAPICut cuts a node from the API server, or mends the cut.
func (n *Node) SetAPICut(cut bool) {
	n.world.recordHistory()
	if n.apiCut = cut; !cut {
		n.world.API.reconnect(n)
	}
}

// FreezeProber stops the prober process alone.
func (n *Node) FreezeProber() {
	if n.process != nil && !n.frozen {
		n.Freeze(false)
		n.onlyProberFrozen = true
	}
}

// Throttle lets the prober process run for only a moment in each period of up to maxPause, until Heal.
func (n *Node) Throttle(maxPause time.Duration) {
	w := n.world
	w.recordHistory()
	n.throttled = true
	var pause func()
	pause = func() {
		if !n.throttled {
			return
		}
		n.FreezeProber()
		w.After(w.between(maxPause/10, maxPause), func() {
			if n.throttled && n.onlyProberFrozen {
				n.Thaw()
			}
			w.After(time.Millisecond, pause)
		})
	}
	pause()
}

// Bursts takes a node off the network again and again, for random spans with these means, until Heal.
func (n *Node) Bursts(up, down time.Duration) {
	w := n.world
	n.cycle(func() time.Duration { return time.Duration(w.rand.ExpFloat64() * float64(up)) },
		func() time.Duration { return time.Duration(w.rand.ExpFloat64() * float64(down)) })
}

// Flap is Bursts with fixed spans.
func (n *Node) Flap(up, down time.Duration) {
	n.cycle(func() time.Duration { return up }, func() time.Duration { return down })
}

func (n *Node) cycle(up, down func() time.Duration) {
	heals := n.world.heals
	var turn func()
	turn = func() {
		if n.world.heals != heals {
			return
		}
		next := up
		if n.SetOffline(!n.offline); n.offline {
			next = down
		}
		n.world.After(next(), turn)
	}
	n.world.After(up(), turn)
}

// Heal ends every fault.
func (w *World) Heal() {
	w.recordHistory()
	w.heals++
	w.Net.reset()
	w.API.SetDown(false)
	w.API.SetDelay(0)
	w.API.SetReadDelay(0)
	if !w.Standalone {
		w.StartController()
	}
	w.API.watchBackoff = defaultWatchBackoff
	for _, n := range slices.Concat(w.Nodes, w.Externals) {
		n.offline, n.udpBlocked, n.tcpRejected, n.throttled, n.kubeletStopped = false, false, false, false, false
		n.tcpDropped, n.refusalsLeft = false, nil
		n.newConnectionsDropped, n.inboundConnectionsDropped, n.httpPortDropped, n.serviceRulesFlushed = false, false, false, false
		if n.apiCut {
			n.SetAPICut(false)
		}
		if n.frozen {
			n.Thaw()
		}
		if n.process == nil || n.byzantine != nil { // a Byzantine node is reinstalled: it has spoiled its own sequence
			n.byzantine = nil
			n.Start()
		}
	}
}
