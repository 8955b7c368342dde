package sim

import (
	"bytes"
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/wire"
)

const (
	probePort = 7947
	maxPacket = 1422
	// blackHole is the size above which a bad MTU drops packets.
	blackHole = 1350
)

// Path is the state of one direction of one link.
type Path struct {
	Cut, SmallOnly bool
	Loss           float64
}

// isWorking counts a path that loses up to a fifth of its packets as working.
func (p Path) isWorking() bool { return !p.Cut && !p.SmallOnly && p.Loss <= 0.2 }

// Network is the pod network.
type Network struct {
	// Each packet takes from Delay to Delay + Jitter, so packets overtake each other.
	Delay, Jitter time.Duration
	Duplication   float64
	// Sent counts packets by kind, and Largest is the largest of each kind.
	Sent, Largest [256]int

	paths     map[[2]*Node]Path
	addresses map[netip.AddrPort]*Node
}

func (n *Network) reset() {
	n.Delay, n.Jitter, n.Duplication, n.paths = 100*time.Microsecond, 400*time.Microsecond, 0, map[[2]*Node]Path{}
	if n.addresses == nil {
		n.addresses = map[netip.AddrPort]*Node{}
	}
}

// Impair changes every path from one set of nodes to another.
func (w *World) Impair(from, to []*Node, change func(*Path)) {
	w.recordHistory()
	for _, a := range from {
		for _, b := range to {
			p := w.Net.paths[[2]*Node{a, b}]
			change(&p)
			w.Net.paths[[2]*Node{a, b}] = p
		}
	}
}

// ImpairBoth is Impair in both directions.
func (w *World) ImpairBoth(a, b []*Node, change func(*Path)) {
	w.Impair(a, b, change)
	w.Impair(b, a, change)
}

func (w *World) send(from *Node, to netip.AddrPort, packet []byte) {
	net := &w.Net
	kind := wire.Kind(packet[1])
	net.Sent[kind]++
	net.Largest[kind] = max(net.Largest[kind], len(packet))
	target, source := net.addresses[to], from.endpoint
	if target == nil || from.offline || from.udpBlocked {
		return
	}
	p := net.paths[[2]*Node{from, target}]
	if p.Cut || p.SmallOnly && len(packet) > blackHole || w.chance(p.Loss) {
		return
	}
	if packet = from.byzantine.sending(bytes.Clone(packet)); packet == nil {
		return
	}
	deliver := func() {
		if target.endpoint == to {
			target.receive(source, packet)
		}
	}
	w.After(w.between(net.Delay, net.Delay+net.Jitter), deliver)
	if w.chance(net.Duplication) {
		w.After(w.between(net.Delay, net.Delay+2*net.Jitter), deliver)
	}
}
