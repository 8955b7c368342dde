package evaluator

import (
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
)

// PodState is what the kubelet reports about a prober pod. It counts only while that kubelet renews its Lease.
type PodState int

// The states of a prober pod.
const (
	// PodRunning also stands for "not known", as when the prober is not a pod.
	PodRunning PodState = iota
	// PodReplacing is a pod that is terminating or has yet to start.
	PodReplacing
	// PodFailed is a container that has stopped, or a replacement past Config.ProberGrace.
	PodFailed
	// PodMissing is no pod at all. Within Config.ProberGrace it counts as PodReplacing.
	PodMissing
)

type proberPod struct {
	reported PodState
	address  netip.Addr
	// nodeUnknown is true while the Node's Ready condition is Unknown.
	nodeUnknown bool
	// state is reported, with the grace period and the kubelet's liveness applied.
	state PodState
	// unanswered runs while no witness has an answer from the prober.
	replacing, failed, unanswered timing.ConditionTimer
	// runningSince is when a replacement was last reported as running.
	runningSince time.Time
	// widespreadFailureAt is when it was last one of half or more pods that had failed.
	widespreadFailureAt time.Time
}

// kubeletLease follows the renewals of a Node's Lease on the evaluator's clock.
type kubeletLease struct {
	// timeout is zero if the Node has no Lease.
	timeout time.Duration
	// renewedAt is when the latest renewal arrived, or when observation began.
	renewedAt time.Time
	state     leaseState
}

type leaseState int

const (
	// leaseUnknown lasts until the evaluator observes a renewal or a timeout.
	leaseUnknown leaseState = iota
	leaseRenewed
	leaseExpired
)

func (e *Evaluator) handleNodeUpdated(event NodeUpdated) {
	p := e.byName[event.Name]
	if p == nil {
		return
	}
	if p.zone != event.Zone {
		p.zone = event.Zone
		e.invalidateRings()
	}
	if p.pod.reported != event.Pod || p.pod.address != event.PodAddress || p.pod.nodeUnknown != event.StatusUnknown {
		p.pod.nodeUnknown = event.StatusUnknown
		p.pod.reported = event.Pod
		p.pod.address = event.PodAddress
		e.dirty = true
	}
	if event.LeaseDuration > 0 {
		p.lease.timeout = max(e.config.KubeletTimeout, event.LeaseDuration/2)
	}
}

func (e *Evaluator) handleLeaseRenewed(event LeaseRenewed) {
	e.lastLeaseRenewal = e.now
	p := e.byName[event.Name]
	if p == nil {
		return
	}
	if p.lease.state != leaseRenewed && !p.isActive() {
		e.dirty = true
	}
	p.lease.renewedAt = e.now
	p.lease.state = leaseRenewed
}

// hasLeaseTimedOut requires that another kubelet has renewed since this one was due,
// because an API server that stores no renewal at all says nothing about one node.
func (e *Evaluator) hasLeaseTimedOut(lease *kubeletLease) bool {
	return lease.timeout > 0 && e.lastLeaseRenewal.Sub(lease.renewedAt) >= lease.timeout/2 && e.now.Sub(lease.renewedAt) >= lease.timeout+e.flow.WriteDelay()
}

// isKubeletDown resolves leaseUnknown, as under a new leader, in favour of the peer's present state.
func (p *peer) isKubeletDown() bool {
	return p.lease.state == leaseExpired || p.lease.state == leaseUnknown && p.hasNodeFault()
}

// isAwaitingKubelet reports whether a stopped prober pod may explain the peer's silence, and the kubelet has yet to renew its Lease or miss it.
func (p *peer) isAwaitingKubelet() bool {
	return p.pod.reported != PodRunning && !p.pod.nodeUnknown && p.lease.timeout > 0 && p.lease.state == leaseUnknown
}

func (e *Evaluator) updateKubeletState(p *peer) {
	if e.hasLeaseTimedOut(&p.lease) {
		p.lease.state = leaseExpired
	}
	pod := &p.pod
	if pod.reported == PodRunning && pod.replacing.IsActive() {
		pod.runningSince = e.now
	}
	pod.replacing.Update(e.now, pod.reported == PodReplacing || pod.reported == PodMissing)
	pod.unanswered.Update(e.now, p.votes.successCount == 0)
	pod.state = e.applyProberGrace(pod)
	pod.failed.Update(e.now, pod.state == PodFailed)
	switch {
	case !p.isKubeletDown() && !pod.nodeUnknown:
	// A kubelet that returns can end a deleted prober pod before it renews its Lease.
	case pod.replacing.IsActive() && p.isActive() && !pod.unanswered.HasElapsed(e.now, e.config.KubeletTimeout/2):
		pod.state = PodReplacing
	default:
		pod.state = PodRunning
	}
}

func (e *Evaluator) applyProberGrace(pod *proberPod) PodState {
	switch {
	case pod.replacing.IsActive() && !pod.replacing.HasElapsed(e.now, e.config.ProberGrace):
		return PodReplacing
	case pod.reported == PodReplacing:
		return PodFailed
	case pod.reported == PodRunning && e.now.Sub(pod.runningSince) < e.config.Settle:
		return PodReplacing // its announcement may arrive after its pod's status
	}
	return pod.reported
}

func (e *Evaluator) recordWidespreadPodFailure(p *peer) {
	if p.pod.state == PodFailed && 2*e.graph.failedPodCount >= e.graph.memberCount {
		p.pod.widespreadFailureAt = e.now
	}
}

// isPodExempt reports whether the prober's silence must not demote the peer: it has no pod, or most prober pods have
// failed. Pods that failed together recover one by one, so the exemption lasts for Config.ProberGrace more.
func (e *Evaluator) isPodExempt(p *peer) bool {
	return p.pod.state == PodMissing || p.pod.state == PodFailed && e.now.Sub(p.pod.widespreadFailureAt) < e.config.ProberGrace
}
