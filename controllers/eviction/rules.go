package eviction

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/brake"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
)

// recheckInterval is the wait for what no watch on the pod or its peer announces: the
// evaluator's evidence, and the state of the other peers.
const recheckInterval = 250 * time.Millisecond

// Blocker is why a pod stays for now.
type Blocker struct {
	// reason is empty if the pod is just not due.
	reason v1alpha1.Reason
	why    string
	// wait is zero if only a change to the pod or its peer can remove the blocker.
	wait time.Duration
}

// parseEvictAfter returns nil if the pod waits for INACTIVE.
func parseEvictAfter(pod *corev1.Pod) (*time.Duration, error) {
	text, set := pod.Annotations[v1alpha1.AnnotationEvictAfter]
	if !set {
		return nil, nil
	}
	after, err := time.ParseDuration(text)
	if err != nil || after < 0 {
		return nil, fmt.Errorf("annotation %s is %.64q, not a duration such as 10s or 2m", v1alpha1.AnnotationEvictAfter, text)
	}
	return &after, nil
}

func isFailing(peer *v1alpha1.Peer) bool {
	return peer.Spec.External == nil && peer.Status.IsDemoted()
}

// CheckDue returns nil if a demoted peer has been silent for as long as a pod asks. after is nil if the pod waits for INACTIVE.
func CheckDue(peer *v1alpha1.Peer, after *time.Duration, evidence evaluator.Evidence) *Blocker {
	return cmp.Or(checkFaultKind(peer), checkSilence(peer, after, evidence))
}

// CheckSafe returns nil if nothing about the peer or the cluster blocks an eviction that is due.
func (o Options) CheckSafe(now time.Time, peer *v1alpha1.Peer, evidence evaluator.Evidence, brakeState brake.State) *Blocker {
	return cmp.Or(
		checkOverride(peer.Spec.Override, now),
		checkProbeNetwork(peer, o.HostNetworkProbes),
		checkEvidence(peer, evidence),
		checkBrake(brakeState),
		checkObserveOnly(o.ObserveOnly),
	)
}

// checkFaultKind covers the faults under which a peer's pods may well be working.
func checkFaultKind(peer *v1alpha1.Peer) *Blocker {
	switch reason := peer.Status.GetReason(); {
	case reason.IsProberFault():
		return &Blocker{reason: v1alpha1.ReasonProberDown, why: "only its prober is known to be down"}
	case reason.RulesOutEviction():
		return &Blocker{reason: reason, why: "its pods may well be working"}
	}
	return nil
}

func checkSilence(peer *v1alpha1.Peer, after *time.Duration, evidence evaluator.Evidence) *Blocker {
	switch {
	case after == nil && peer.Status.State != v1alpha1.StateInactive:
		return &Blocker{}
	case evidence.SilentFor <= 0:
		return &Blocker{wait: recheckInterval}
	case after != nil && evidence.SilentFor < *after:
		return &Blocker{wait: *after - evidence.SilentFor}
	}
	return nil
}

// checkReplaceable covers the pods that nothing would start on another node.
func checkReplaceable(pod *corev1.Pod) *Blocker {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case mirror:
		return &Blocker{reason: v1alpha1.ReasonMirrorPod, why: "a static pod cannot move"}
	case owner == nil:
		return &Blocker{reason: v1alpha1.ReasonNoController, why: "no controller owns this pod, so nothing would replace it"}
	case owner.Kind == "DaemonSet":
		return &Blocker{reason: v1alpha1.ReasonDaemonSetPod, why: "a DaemonSet's pod cannot move"}
	}
	return nil
}

func checkOverride(override *v1alpha1.Override, now time.Time) *Blocker {
	if !override.InForce(now) || override.Mode != v1alpha1.InService {
		return nil
	}
	blocker := &Blocker{reason: v1alpha1.ReasonHeldInService, why: fmt.Sprintf("an operator holds it in service: %.128q", override.Reason)}
	if override.ExpiresAt != nil {
		blocker.wait = override.ExpiresAt.Sub(now)
	}
	return blocker
}

func checkEvidence(peer *v1alpha1.Peer, evidence evaluator.Evidence) *Blocker {
	if evidence.Conclusive && peer.Status.Permits(v1alpha1.ActionEvict) {
		return nil
	}
	return &Blocker{reason: v1alpha1.ReasonStaleEvidence, why: "the evidence against it is not current", wait: recheckInterval}
}

func checkBrake(state brake.State) *Blocker {
	switch {
	case !state.Synced:
		return &Blocker{wait: recheckInterval}
	case state.Engaged:
		why := fmt.Sprintf("%d of %d peers are failing, so the fault is probably elsewhere", state.FailingCount, state.PeerCount)
		return &Blocker{reason: v1alpha1.ReasonTooManyPeersDown, why: why, wait: recheckInterval}
	case state.SettlingLeft > 0:
		why := "most peers were down a moment ago, and this one may be about to return too"
		return &Blocker{reason: v1alpha1.ReasonBrakeSettling, why: why, wait: state.SettlingLeft}
	}
	return nil
}

// checkProbeNetwork keeps the pods of a node that still reports, if the probes say nothing about the pod network.
func checkProbeNetwork(peer *v1alpha1.Peer, hostNetworkProbes bool) *Blocker {
	if !hostNetworkProbes || !convert.IsReporting(peer) {
		return nil
	}
	return &Blocker{reason: v1alpha1.ReasonHostNetworkProbes, why: "it still reports, and probes on the host network do not show that its pods are cut off"}
}

func checkObserveOnly(observeOnly bool) *Blocker {
	if !observeOnly {
		return nil
	}
	return &Blocker{reason: v1alpha1.ReasonObserveOnly, why: "peerwatch is set to observe only"}
}
