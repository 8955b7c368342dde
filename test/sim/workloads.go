package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/wire"
)

// The invariants here are about nodes and their workloads, whatever state the probers are in.

// deadNodeLimit is how long one honest witness may need to have a dead node tainted.
const deadNodeLimit = 60 * time.Second

// workloadHistory records when each condition was last true of a node.
type workloadHistory struct {
	lastNetworkFault, lastPoweredOn, lastUnableToWitness time.Duration
}

func (n *Node) isOnNetwork() bool {
	return !n.off && !n.offline && (!n.frozen || n.onlyProberFrozen)
}

func (w *World) hasWorkingPath(a, b *Node) bool {
	return w.Net.paths[[2]*Node{a, b}].isWorking() && w.Net.paths[[2]*Node{b, a}].isWorking()
}

// hasWorkingPodNetwork reports whether a node has working paths to all other nodes on the network, and shows any
// sign of life. With no kubelet reporting and no prober pod that refuses or responds, it is a dead or hung machine to any observer.
// So is a node that reaches neither the API server nor any node that does.
func (w *World) hasWorkingPodNetwork(n *Node) bool {
	repliesOverTCP := n.isKernelReachable() && !n.frozen && !n.throttled && (n.endpoint == n.announcedEndpoint || n.endpoint.Addr() == n.podAddress)
	podStateExplains := n.sandboxRemoved || n.frozen || n.throttled
	honestCount, observable := 0, !n.apiCut
	for _, other := range w.Nodes {
		if other == n || !other.isOnNetwork() {
			continue
		}
		if !w.hasWorkingPath(n, other) {
			return false
		}
		observable = observable || !other.apiCut
		if !other.isFalseWitness() && other.up() && !other.apiCut {
			honestCount++
		}
	}
	// A false witness can be outvoted only by a quorum of honest ones.
	outvoted := honestCount >= w.Evaluator.Quorum || !slices.ContainsFunc(w.Nodes, (*Node).isFalseWitness)
	return n.isOnNetwork() && !n.hasPathFault() && observable && outvoted && (repliesOverTCP || podStateExplains && n.isKubeletRunning() && !n.apiCut)
}

// isFalseWitness reports whether a node may report no TCP reply from a node that would reply.
func (n *Node) isFalseWitness() bool { return n.byzantine != nil || n.newConnectionsDropped }

// isEvenSplit reports whether the nodes form two equal halves with working paths inside and none between. Each half
// needs one working prober, or it could not be told from a half that has lost power.
func (w *World) isEvenSplit() bool {
	inFirstHalf := func(n *Node) bool { return n == w.Nodes[0] || w.hasWorkingPath(w.Nodes[0], n) }
	sizes, reporting := map[bool]int{}, map[bool]bool{}
	for _, a := range w.Nodes {
		if !a.isOnNetwork() || a.hasPathFault() || !a.isKubeletRunning() || a.apiCut || a.byzantine != nil {
			return false
		}
		sizes[inFirstHalf(a)]++
		reporting[inFirstHalf(a)] = reporting[inFirstHalf(a)] || a.up()
		for _, b := range w.Nodes {
			if sameHalf := inFirstHalf(a) == inFirstHalf(b); a != b && (sameHalf && !w.hasWorkingPath(a, b) || !sameHalf && !w.Net.paths[[2]*Node{a, b}].Cut) {
				return false
			}
		}
	}
	return sizes[true] == sizes[false] && reporting[true] && reporting[false]
}

func (w *World) recordWorkloadHistory() {
	evenSplit := w.isEvenSplit()
	for _, n := range w.Nodes {
		if !evenSplit && !w.hasWorkingPodNetwork(n) {
			n.lastNetworkFault = w.now
		}
		if !n.off {
			n.lastPoweredOn = w.now
		}
		if !n.up() || !n.isKubeletReporting() || n.byzantine != nil || n.tcpRejected {
			n.lastUnableToWitness = w.now
		}
	}
}

// checkAction fails if an action is permitted against a node whose pod network works, or in an even split.
func (n *Node) checkAction(action string) {
	w := n.world
	if w.now-n.lastNetworkFault > w.getMaxEvidenceAge() {
		w.addViolation(n, "%s (%s), though its pod network works or the cluster is evenly split", action, n.Status().Reason)
	}
}

// checkDeadNodes fails if a node that is powered off stays untainted, with or without a majority component.
func (w *World) checkDeadNodes() {
	since := w.now - deadNodeLimit
	if max(w.lastUnobserved, w.lastSlow+4*w.slowest) >= since {
		return
	}
	for _, n := range w.Nodes {
		v := n.Status()
		witnessed := slices.ContainsFunc(v.Assignment.Witnesses, func(c wire.Contact) bool { return w.byName[c.Name].lastUnableToWitness < since })
		if n.lastPoweredOn < since && witnessed && !v.HasNodeFault() {
			w.addViolation(n, "has been off for %s and is %s (%s)", w.now-n.lastPoweredOn, n.GetPhase(), v.Reason)
		}
	}
}

func (w *World) addViolation(n *Node, format string, args ...any) {
	if w.SkipInvariants {
		return
	}
	w.Violations = append(w.Violations, fmt.Sprintf("at %.1fs %s %s", w.now.Seconds(), n.Label, fmt.Sprintf(format, args...)))
}
