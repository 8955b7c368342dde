package sim

import (
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// responseTimeout is how long a witness waits for an HTTP response.
const responseTimeout = time.Second

const clusterIPFailureTime = 3 * time.Second

// connect simulates one TCP connection. A lost handshake packet is not sent again within the timeout.
func (n *Node) connect(p *process, c detector.Connection) {
	w := n.world
	finish := func(delay time.Duration, result membership.TCPResult) {
		w.After(delay, func() { n.call(p, func(now time.Time) { p.driver.HandleConnectionResult(now, c, result) }) })
	}
	roundTrip := 2 * w.between(w.Net.Delay, w.Net.Delay+w.Net.Jitter)
	address := netip.AddrPortFrom(c.Address, probePort)
	target := w.Net.addresses[address]
	switch {
	case n.tcpRejected:
		finish(0, membership.TCPRefused)
	case target == nil || target.endpoint != address || !target.isKernelReachable() || !w.passes(n, target) || !w.passes(target, n):
	case n.tcpDropped || n.newConnectionsDropped || target.newConnectionsDropped || target.inboundConnectionsDropped:
	case (n.httpPortDropped || target.httpPortDropped) && c.ProbePort == 0:
	case target.refusalsLeft != nil:
		if target.refusalsLeft[n] > 0 {
			target.refusalsLeft[n]--
			finish(roundTrip, membership.TCPRefused)
		}
	case target.process == nil || c.ProbePort != 0:
		finish(roundTrip, membership.TCPRefused)
	default:
		w.After(roundTrip, func() { n.call(p, func(now time.Time) { p.driver.HandleHandshake(now, c) }) })
		switch {
		case target.frozen || !w.passes(n, target) || !w.passes(target, n):
			finish(roundTrip+responseTimeout, membership.TCPAccepted)
		case target.Name != c.Target:
			finish(2*roundTrip, membership.TCPUnknown)
		case !target.process.isProbing():
			finish(2*roundTrip, membership.TCPNotRegistered)
		default:
			finish(2*roundTrip, membership.TCPResponded)
		}
	}
}

// checkClusterIP repeats the prober's ClusterIP check for the life of a process. A failure takes clusterIPFailureTime.
func (n *Node) checkClusterIP(p *process, hasWorked bool) {
	w := n.world
	if w.Detector.ConnectInterval == 0 {
		return
	}
	finish := func(result membership.CheckResult) {
		n.call(p, func(time.Time) {
			p.driver.SetSelfChecks(membership.SelfChecks{ClusterIP: result})
			w.After(w.Detector.ConnectInterval, func() { n.checkClusterIP(p, result != membership.CheckUnknown) })
		})
	}
	if !n.serviceRulesFlushed {
		finish(membership.CheckPassed)
		return
	}
	w.After(clusterIPFailureTime, func() {
		switch {
		case !n.serviceRulesFlushed:
			finish(membership.CheckPassed)
		case hasWorked:
			finish(membership.CheckFailed)
		default:
			finish(membership.CheckUnknown)
		}
	})
}

// RejectInbound makes a firewall on the node reject the probes and connections to its prober.
func (n *Node) RejectInbound(refusalCount int) {
	n.world.recordHistory()
	n.udpBlocked = true
	n.refusalsLeft = map[*Node]int{}
	for _, witness := range n.world.Nodes {
		n.refusalsLeft[witness] = refusalCount
	}
}

// isKernelReachable reports whether anything replies at the prober pod's address.
func (n *Node) isKernelReachable() bool { return !n.off && !n.asleep && !n.sandboxRemoved }

// passes decides the fate of one small packet.
func (w *World) passes(from, to *Node) bool {
	path := w.Net.paths[[2]*Node{from, to}]
	return !from.offline && !to.offline && !path.Cut && !w.chance(path.Loss)
}
