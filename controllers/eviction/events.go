package eviction

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// podMemory keep the controller from repeating itself. No safety rule rests on
// them, so a new leader starts with none.
type podMemory struct {
	uid types.UID
	// recorded holds the reasons given in this outage of the pod's peer.
	recorded        map[v1alpha1.Reason]bool
	annotationError string
	retryAt         time.Time
	// evicted covers the moment before the cache shows the deletion.
	evicted bool
	// markedNotReady keeps the controller from competing with a kubelet that still writes the pod's status.
	markedNotReady bool
}

func (r *reconciler) getMemory(pod *corev1.Pod) *podMemory {
	key := client.ObjectKeyFromObject(pod)
	if n := r.memories[key]; n == nil || n.uid != pod.UID {
		r.memories[key] = &podMemory{uid: pod.UID, recorded: map[v1alpha1.Reason]bool{}}
	}
	return r.memories[key]
}

// recordOnce records an Event once per pod, reason and outage, and reports whether it did.
func (r *reconciler) recordOnce(ctx context.Context, pod *corev1.Pod, reason v1alpha1.Reason, note string) bool {
	recorded := r.getMemory(pod).recorded
	if recorded[reason] {
		return false
	}
	recorded[reason] = true
	ctrl.LoggerFrom(ctx).Info("Eviction decided", "reason", reason, "note", note)
	r.record(pod, reason, note)
	return true
}

// warnOfAnnotation speaks once per wrong value, while there is still time to correct it.
func (r *reconciler) warnOfAnnotation(pod *corev1.Pod, err error) {
	memory := r.getMemory(pod)
	switch {
	case err == nil:
		memory.annotationError = ""
	case err.Error() != memory.annotationError:
		memory.annotationError = err.Error()
		r.record(pod, v1alpha1.ReasonInvalidEvictAfter, "Eviction will wait until the peer is INACTIVE: "+memory.annotationError)
	}
}

func (r *reconciler) record(pod *corev1.Pod, reason v1alpha1.Reason, note string) {
	const longestNote = 1024 // the API server drops an Event with a longer one
	note = strings.ToValidUTF8(note[:min(len(note), longestNote)], "")
	r.recorder.Eventf(pod, nil, corev1.EventTypeWarning, string(reason), "Evict", "%s", note)
}
