package sim

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// Phase summarizes a stored status for scenarios.
type Phase string

// The phases.
const (
	Ready    Phase = "Ready"
	Unproven Phase = "Unproven"
	Degraded Phase = "Degraded"
	// ProberFault is SUSPECT with no taint.
	ProberFault Phase = "ProberFault"
	Suspect     Phase = Phase(membership.Suspect)
	Inactive    Phase = Phase(membership.Inactive)
)

// Change is a new Phase.
type Change struct {
	At    time.Duration
	Phase Phase
}

func getPhase(v evaluator.Status) Phase {
	switch {
	case v.State == membership.Suspect && v.Reason.IsProberFault():
		return ProberFault
	case v.State == membership.Suspect || v.State == membership.Inactive:
		return Phase(v.State)
	case v.Degraded:
		return Degraded
	case v.IsReady():
		return Ready
	}
	return Unproven
}

// GetPhase returns the phase of the stored status.
func (n *Node) GetPhase() Phase { return getPhase(n.Status()) }

// nodeHistory is what really happened to a node, against which statuses are checked.
type nodeHistory struct {
	// lastDisconnected is when it last lacked working links to a strict majority, and lastUp when its prober last ran.
	lastDisconnected, lastUp, lastAPICut time.Duration
	// silenceStart is measured on clusterHistory.observedTime.
	silenceStart time.Duration
	podChanges   int
}

// clusterHistory is what really happened to the cluster as a whole.
type clusterHistory struct {
	recordedAt time.Duration
	// observedTime is the time for which a controller could see the API server.
	observedTime time.Duration
	// These say when a status could last be delayed, and by how much.
	lastUnobserved, lastSlow, slowest time.Duration
	heals                             int
}

func (n *Node) up() bool {
	return n.process.isProbing() && !n.frozen && !n.throttled && !n.udpBlocked
}

// hasPathFault reports whether a path of the node's workloads is broken that the UDP probes do not use.
func (n *Node) hasPathFault() bool { return n.newConnectionsDropped || n.serviceRulesFlushed }

// linked reports whether two honest probers exchange probes.
func (w *World) linked(a, b *Node) bool {
	return a.up() && b.up() && !a.offline && !b.offline && a.byzantine == nil && b.byzantine == nil && w.hasWorkingPath(a, b)
}

// canByzantineNodeOutrunOthers reports whether a Byzantine node that witnesses everyone can pass for the only survivor: its writes,
// which never wait here, outrun every honest one before the evaluator has learned how late those are.
func (w *World) canByzantineNodeOutrunOthers() bool {
	a := &w.API
	return len(w.Nodes) <= w.Evaluator.Witnesses+1 && a.erratic && a.delay > w.Evaluator.VerificationTimeout && w.now-a.busySince < w.Evaluator.ReportTimeout+a.delay &&
		slices.ContainsFunc(w.Nodes, func(n *Node) bool { return n.byzantine != nil })
}

// isConnectedToMajority reports whether a node has working links to a strict majority. If none
// of them reaches the API server, no controller can tell them from the dead.
func (w *World) isConnectedToMajority(n *Node) bool {
	size, reporting := 1, !n.apiCut
	for _, other := range w.Nodes {
		if other != n && w.linked(n, other) {
			size, reporting = size+1, reporting || !other.apiCut
		}
	}
	return n.up() && !n.hasPathFault() && reporting && !w.canByzantineNodeOutrunOthers() && 2*size > len(w.Nodes)
}

// recordHistory must come before each change to the world, to record how things stood until then.
func (w *World) recordHistory() {
	if w.recordedAt == w.now || w.SkipInvariants {
		return
	}
	for _, n := range w.Nodes {
		if !w.isConnectedToMajority(n) {
			n.lastDisconnected = w.now
		}
		if n.up() || n.throttled {
			n.lastUp = w.now
		}
		if n.apiCut {
			n.lastAPICut = w.now
		}
	}
	w.recordWorkloadHistory()
	if w.controller == nil || !w.controller.watching {
		w.lastUnobserved = w.now
	} else {
		w.observedTime += w.now - w.recordedAt
	}
	// With slow reads the evaluator's clock may be paused at any moment, and a standby stores nothing.
	if w.API.readDelay > 0 || w.controller != nil && w.controller.isStandby() {
		w.lastUnobserved = w.now
	}
	if w.API.delay > 0 {
		w.lastSlow, w.slowest = w.now, max(w.slowest, w.API.delay)
	}
	w.recordedAt = w.now
}

// recordQueueWait records how long a request queued.
func (w *World) recordQueueWait(wait time.Duration) {
	if wait > time.Second/2 {
		w.lastSlow, w.slowest = w.now, max(w.slowest, wait)
	}
}

// getMaxEvidenceAge is how far back the facts behind a verdict can lie.
func (w *World) getMaxEvidenceAge() time.Duration {
	span := 2*w.Evaluator.Settle + w.Evaluator.VerificationTimeout
	if w.now-w.lastSlow < span+4*w.slowest {
		span += 4 * w.slowest
	}
	return span
}

// checkPeriodically checks that no dead node stays Ready once a majority has been able to tell of it for a while.
func (w *World) checkPeriodically() {
	w.After(5*time.Second, w.checkPeriodically)
	w.recordHistory()
	w.checkDeadNodes()
	since := w.now - 5*w.Evaluator.Settle - w.Evaluator.VerificationTimeout
	able := 0
	for _, n := range w.Nodes {
		if max(n.lastDisconnected, n.lastAPICut) < since {
			able++
		}
	}
	if 2*able <= len(w.Nodes) || max(w.lastUnobserved, w.lastSlow+4*w.slowest) >= since {
		return
	}
	for _, n := range w.Nodes {
		if n.off && n.lastUp < since && n.pod == evaluator.PodRunning && n.GetPhase() == Ready {
			w.addViolation(n, "is dead and still Ready")
		}
	}
}

// checkStatusChange checks each status as it is stored.
func (n *Node) checkStatusChange(old, v evaluator.Status) {
	w := n.world
	w.recordHistory()
	w.trace("status %s %s %s %d/%d reporting=%t nonce=%d open=%t hold=%t links=%s", n.Label, getPhase(v), v.Reason, v.ProofCount, v.WitnessCount, v.IsReporting,
		v.Assignment.Verification%1000, v.VerificationOpen, v.IsSilent, v.Links.Reason)
	violate := func(format string, args ...any) { w.addViolation(n, format, args...) }
	if v.Epoch < old.Epoch {
		violate("went back from epoch %d to %d", old.Epoch, v.Epoch)
	}
	if v.IsSilent && !old.IsSilent {
		// The evaluator began the hold before this write was stored, and before it had the response to the write in flight.
		n.silenceStart = w.observedTime - w.slowest*12/5 - w.API.readDelay
	}
	was, phase := getPhase(old), getPhase(v)
	if phase == was {
		return
	}
	n.Changes = append(n.Changes, Change{w.now, phase})
	switch {
	case (v.HasNodeFault() && !old.HasNodeFault() || phase == ProberFault && old.State == membership.Active) && w.now-n.lastDisconnected > w.getMaxEvidenceAge():
		violate("became %s (%s) with working links to a majority", phase, v.Reason)
	case phase == Inactive && (!old.IsSilent && w.slowest == 0 || w.observedTime-n.silenceStart < w.Evaluator.Hysteresis.DeadHold-100*time.Millisecond):
		violate("became INACTIVE after a hold of %s", w.observedTime-n.silenceStart)
	case phase == Ready && was != Degraded && v.Factors.Proof == 0 && v.ProofCount+old.ProofCount == 0 && w.slowest == 0:
		violate("became Ready with no proof")
	case phase == Ready && v.Reason == v1alpha1.ReasonSolo && n.udpBlocked && n.process.isProbing(): // it runs, and needs no probe to pass
	case phase == Ready && was != Degraded && w.now-n.lastUp > w.getMaxEvidenceAge() && w.now-w.lastUnobserved > w.getMaxEvidenceAge():
		violate("became Ready %s after it last ran", w.now-n.lastUp)
	}
}
