package sim

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Node is a machine with a prober on it.
type Node struct {
	// Label is what scenarios call it. Name varies with the seed, and the witness graph with it.
	Label string
	Name  membership.Name
	// Changes lists each Phase that it has had since Begin.
	Changes []Change
	// Dropped counts the packets that its prober refused.
	Dropped map[membership.Fault]int

	world *World
	index int
	// process is nil while no prober runs.
	process  *process
	endpoint netip.AddrPort
	moves    int
	epoch    membership.Epoch
	// clock is how far its monotonic clock is from the world's.
	clock     time.Duration
	pod       evaluator.PodState
	byzantine *byzantine

	// announcedEndpoint is the endpoint in its stored Peer.
	announcedEndpoint netip.AddrPort

	external, kubeletStopped bool
	// outdated makes its next prober one that does not watch the verification round, as 0.1.0 does not.
	outdated bool
	// sandboxRemoved is true while the prober has no pod, so that nothing replies at its address.
	sandboxRemoved bool
	// udpBlocked drops its probes in both directions, and tcpRejected refuses its outgoing connections.
	udpBlocked, tcpRejected bool
	// lastLeaseRenewal is when its kubelet last renewed its Lease, or when that was last impossible for every kubelet.
	lastLeaseRenewal time.Duration
	// podAddress is the stored address of a prober pod that is not ready.
	podAddress netip.Addr
	// tcpDropped drops its outgoing connections.
	tcpDropped bool
	// newConnectionsDropped drops connections both ways, inboundConnectionsDropped those to its prober, and httpPortDropped those to and from the HTTP port.
	newConnectionsDropped, inboundConnectionsDropped, httpPortDropped bool
	serviceRulesFlushed                                               bool
	// refusalsLeft is nil unless a firewall rejects its incoming connections. It counts the ICMP errors that the rate limit still allows each witness.
	refusalsLeft map[*Node]int
	// onlyProberFrozen narrows frozen to the prober process, and throttled repeats such a freeze.
	onlyProberFrozen, throttled bool

	off, offline, apiCut, asleep bool
	frozenAt                     time.Duration
	frozen                       bool
	backlog                      []func()

	// key is kept for life by a standalone peer.
	key cheapKey
	// status is the stored status of its Peer.
	status evaluator.Status
	actionState
	nodeHistory
	workloadHistory
}

// process is one run of a prober. Events that outlive it do nothing.
type process struct {
	id           wire.ID
	key          cheapKey
	watchesRound bool
	driver       detector.Driver
	timer        time.Time
}

// isProbing is false for a nil process, and for one that has yet to announce itself.
func (p *process) isProbing() bool { return p != nil && p.driver.Detector != nil }

func newNode(w *World, i int, label string) *Node {
	n := &Node{world: w, index: i, Label: label, Dropped: map[membership.Fault]int{}, key: w.newKey()}
	n.Name = membership.Name(fmt.Sprintf("%s.s%d", n.Label, w.Seed))
	w.byName[n.Name] = n
	n.move()
	return n
}

func (n *Node) move() {
	n.moves++
	n.listen(netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(n.moves), byte(n.index >> 8), byte(n.index)}), probePort))
}

func (n *Node) listen(at netip.AddrPort) { n.endpoint, n.world.Net.addresses[at] = at, n }

func (n *Node) now() time.Time { return origin.Add(n.world.now + n.clock) }

// Start runs a new prober process, in place of any that runs.
func (n *Node) Start() {
	w := n.world
	w.recordHistory()
	p := &process{key: w.newKey(), watchesRound: !n.outdated}
	n.process = p
	n.off, n.frozen, n.asleep, n.sandboxRemoved, n.onlyProberFrozen = false, false, false, false, false
	n.backlog = nil
	if !w.Standalone && !n.external {
		w.API.announce(n, p)
		return
	}
	n.epoch++
	p.id, p.key = wire.ID{Name: n.Name, Epoch: n.epoch}, n.key
	n.startDetector(p)
	var trusted []wire.Contact
	for _, other := range w.Nodes {
		if other != n && !n.external {
			trusted = append(trusted, wire.Contact{Name: other.Name, Key: other.key.Public()})
		}
	}
	n.call(p, func(now time.Time) { p.driver.Trust(now, trusted) })
}

// discoverPeers simulates static seeds that always name the right address.
func (n *Node) discoverPeers(p *process) {
	n.call(p, func(time.Time) {
		for _, lost := range p.driver.Lost() {
			p.driver.Try(lost.Name, n.world.byName[lost.Name].endpoint, membership.RouteStaticSeed)
		}
		n.world.After(3*time.Second, func() { n.discoverPeers(p) })
	})
}

func (n *Node) startDetector(p *process) {
	w := n.world
	self := detector.Self{
		ID: p.id, Endpoint: n.endpoint, Signer: p.key, Verify: cheapVerify, MaxPacket: maxPacket,
		Rand: rand.New(rand.NewPCG(w.rand.Uint64(), 0)),
		Send: func(to netip.AddrPort, packet []byte) error { w.send(n, to, packet); return nil },
	}
	if !p.id.IsExternal() {
		self.Connect = func(c detector.Connection) { n.connect(p, c) }
	}
	p.driver = detector.Driver{
		Detector:    detector.New(n.now(), w.Detector, self),
		StartWrite:  func(write detector.Write) { w.API.startWrite(n, p, write) },
		StartLookup: func(name membership.Name) { w.API.startLookup(n, p, name) },
	}
	w.After(0, func() { n.discoverPeers(p) })
	if !p.id.IsExternal() {
		n.checkClusterIP(p, false)
	}
	n.call(p, func(time.Time) { p.driver.SetBackend(membership.Backend{State: membership.BackendNone}) })
}

// call runs input in a process, as the prober's loop would: later if it is frozen, and never if it has ended. A nil input runs its timers.
func (n *Node) call(p *process, input func(now time.Time)) {
	now := n.now()
	switch {
	case p == nil || n.process != p:
	case n.frozen:
		n.backlog = append(n.backlog, func() { n.call(p, input) })
	case !p.isProbing():
		input(now)
	default:
		if input == nil {
			p.timer = time.Time{}
		}
		if deadline := p.driver.Run(now, input); p.timer.IsZero() || deadline.Before(p.timer) {
			p.timer = deadline
			n.world.After(deadline.Sub(now), func() {
				if p.timer.Equal(deadline) {
					n.call(p, nil)
				}
			})
		}
	}
}

func (n *Node) receive(from netip.AddrPort, packet []byte) {
	const socketBuffer = 256
	p := n.process
	if !p.isProbing() || n.offline || n.udpBlocked || n.asleep || len(n.backlog) > socketBuffer {
		return
	}
	n.call(p, func(now time.Time) {
		n.byzantine.receiving(packet)
		if fault := p.driver.Receive(now, from, packet); fault != "" {
			n.Dropped[fault]++
		}
	})
}

// View returns what the node's prober would serve at /v1/peers.
func (n *Node) View() []detector.PeerView {
	if !n.process.isProbing() {
		return nil
	}
	return n.process.driver.Peers(n.now())
}
