package eviction

import (
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

const (
	// apiClockError bounds the error of status.silence.since against the API server's own timestamps.
	apiClockError    = 2 * time.Second
	maxEvictedOwners = 4096
)

// ownerOutage identifies one workload's pods on one node during one outage.
type ownerOutage struct {
	owner        types.UID
	node         string
	silenceStart int64
}

// getOwnerOutage returns false for a pod with no controller, or a peer with no stored silence.
func getOwnerOutage(pod *corev1.Pod, peer *v1alpha1.Peer) (ownerOutage, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || peer.Status.Silence == nil {
		return ownerOutage{}, false
	}
	return ownerOutage{owner.UID, peer.Name, peer.Status.Silence.Since.Unix()}, true
}

// checkPlacement keeps a pod that was placed on the node despite the taint, because its replacement would be
// placed there too. Such a pod tolerates the taint, or names the node in its template and replaces an evicted pod.
func (r *reconciler) checkPlacement(pod *corev1.Pod, peer *v1alpha1.Peer) *Blocker {
	outage, known := getOwnerOutage(pod, peer)
	if !known {
		return nil
	}
	taint := corev1.Taint{Key: v1alpha1.TaintUnreachable, Effect: corev1.TaintEffectNoSchedule}
	tolerates := slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) })
	sinceSilence := pod.CreationTimestamp.Sub(peer.Status.Silence.Since.Time)
	_, siblingEvicted := r.evictedOwners.Get(outage)
	if tolerates && sinceSilence >= -apiClockError || siblingEvicted && sinceSilence > apiClockError {
		return &Blocker{reason: v1alpha1.ReasonPlacedOnFailedNode, why: "this pod was placed there during the outage, as its replacement would be. Narrow its tolerations, or remove its nodeName"}
	}
	return nil
}
