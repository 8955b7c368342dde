package eviction

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

type reconciler struct {
	Options
	cache       client.Reader
	api         rest.Interface
	writer      client.StatusClient
	withdrawals Withdrawals
	recorder    events.EventRecorder
	evaluator   Evaluator
	brake       Brake
	clock       clock.PassiveClock
	limiter     *rate.Limiter
	memories    map[client.ObjectKey]*podMemory
	// evictedOwners is a set of ownerOutage.
	evictedOwners *lru.Cache
}

// Reconcile decides afresh each time, so a retry never acts on an old verdict.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	pod := &corev1.Pod{}
	if err := r.cache.Get(ctx, req.NamespacedName, pod); err != nil || !isCandidate(pod) {
		delete(r.memories, req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	memory := r.getMemory(pod)
	after, err := parseEvictAfter(pod)
	r.warnOfAnnotation(pod, err)
	if pod.Spec.NodeName == "" {
		return ctrl.Result{}, nil
	}

	peer := &v1alpha1.Peer{}
	if err := r.cache.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, peer, client.UnsafeDisableDeepCopy); err != nil || !isFailing(peer) {
		clear(memory.recorded) // the next outage is news again
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	now, evidence := r.clock.Now(), r.evaluator.GetEvidence(peer.Name)
	if memory.evicted || pod.DeletionTimestamp != nil {
		return r.finishEviction(ctx, pod, peer, evidence)
	}
	description := fmt.Sprintf("peer %s is %s (%.64s)", peer.Name, peer.Status.State, peer.Status.Reason)
	if blocker := cmp.Or(
		CheckDue(peer, after, evidence),
		checkReplaceable(pod),
		r.checkPlacement(pod, peer),
		r.CheckSafe(now, peer, evidence, r.brake.GetState()),
		r.checkRateLimit(memory, now),
	); blocker != nil {
		if blocker.reason != "" && r.recordOnce(ctx, pod, blocker.reason, fmt.Sprintf("Not evicted: %s, but %s", description, blocker.why)) {
			blockedCounter.WithLabelValues(string(blocker.reason)).Inc()
		}
		return ctrl.Result{RequeueAfter: blocker.wait}, nil
	}
	description += fmt.Sprintf(", with no proof of life for %s", evidence.SilentFor.Round(time.Millisecond))
	if retry := r.evict(ctx, pod, description); !memory.evicted {
		return ctrl.Result{RequeueAfter: retry}, nil
	}
	if outage, known := getOwnerOutage(pod, peer); known {
		r.evictedOwners.Add(outage, nil)
	}
	return r.finishEviction(ctx, pod, peer, evidence)
}

// finishEviction marks an evicted pod not Ready. It depends only on stored state, so it also completes a previous leader's eviction.
func (r *reconciler) finishEviction(ctx context.Context, pod *corev1.Pod, peer *v1alpha1.Peer, evidence evaluator.Evidence) (ctrl.Result, error) {
	memory := r.getMemory(pod)
	if memory.markedNotReady || readiness.HasCondition(pod, corev1.PodReady, corev1.ConditionFalse) {
		return ctrl.Result{}, nil
	}
	if blocker := cmp.Or(
		checkFaultKind(peer),
		checkObserveOnly(r.ObserveOnly),
		checkOverride(peer.Spec.Override, r.clock.Now()),
		checkProbeNetwork(peer, r.HostNetworkProbes),
		checkEvidence(peer, evidence),
	); blocker != nil {
		return ctrl.Result{RequeueAfter: blocker.wait}, nil
	}
	err := client.IgnoreNotFound(readiness.MarkEvicted(ctx, r.writer, pod, readiness.Cause{
		Reason: string(v1alpha1.ReasonEvictedFromPeer), Message: "Its node has given no proof of life since then.", Since: r.clock.Now().Add(-evidence.SilentFor),
	}))
	memory.markedNotReady = err == nil
	return ctrl.Result{}, err
}

// isCandidate leaves out finished pods, whose logs and exit codes an eviction would only destroy, and pods that were deleted without one.
func isCandidate(pod *corev1.Pod) bool {
	return optedIn.Matches(labels.Set(pod.Labels)) &&
		(pod.DeletionTimestamp == nil || readiness.HasCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue)) &&
		pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// checkRateLimit holds a pod until its retry is due and the rate limit has room.
func (r *reconciler) checkRateLimit(memory *podMemory, now time.Time) *Blocker {
	if now.Before(memory.retryAt) {
		return &Blocker{wait: memory.retryAt.Sub(now)}
	}
	lack := 1 - r.limiter.TokensAt(now)
	if lack <= 0 {
		return nil
	}
	return &Blocker{
		reason: v1alpha1.ReasonEvictionRateLimited,
		why:    fmt.Sprintf("evictions are limited to %d a minute", r.PerMinute),
		wait:   max(time.Duration(lack*float64(time.Minute)/float64(r.PerMinute)), time.Millisecond),
	}
}
