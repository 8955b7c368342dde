package eviction

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// requestTimeout bounds each request, since one worker makes them all.
const requestTimeout = 15 * time.Second

// evict makes one attempt. It returns the wait until the next, or zero if none is needed.
func (r *reconciler) evict(ctx context.Context, pod *corev1.Pod, description string) time.Duration {
	memory := r.getMemory(pod)
	err := r.postEviction(ctx, pod)
	if apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		err = r.withdrawals.RetryEviction(ctx, pod, err, func() error { return r.postEviction(ctx, pod) })
	}
	now := r.clock.Now()
	// Only what may have removed a pod counts against the rate limit. Otherwise
	// pods stuck behind a budget would starve the rest.
	switch {
	case err == nil:
		r.limiter.ReserveN(now, 1)
		memory.evicted = true
		attemptCounter.WithLabelValues(resultEvicted).Inc()
		r.recordOnce(ctx, pod, v1alpha1.ReasonEvictedFromPeer, "Evicted: "+description)
		return 0
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		// The cache is behind: the pod has gone, or another has its name.
		attemptCounter.WithLabelValues(resultOutdated).Inc()
	case isRefusal(err):
		attemptCounter.WithLabelValues(resultRefused).Inc()
		r.recordOnce(ctx, pod, v1alpha1.ReasonEvictionRefused, fmt.Sprintf("Eviction refused, retrying every %s: %s", r.RetryInterval, describeRefusal(err)))
	default:
		r.limiter.ReserveN(now, 1)
		attemptCounter.WithLabelValues(resultFailed).Inc()
		r.recordOnce(ctx, pod, v1alpha1.ReasonEvictionFailed, fmt.Sprintf("Eviction failed, retrying every %s: %s", r.RetryInterval, err))
	}
	memory.retryAt = now.Add(r.RetryInterval)
	return r.RetryInterval
}

// postEviction turns off client-go's retries. They would obey a budget's Retry-After
// for 100 s, stall every other pod, and then evict from a peer that has recovered.
func (r *reconciler) postEviction(ctx context.Context, pod *corev1.Pod) error {
	return r.api.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(&policyv1.Eviction{
			Namespace: pod.Namespace, Name: pod.Name,
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		}).
		MaxRetries(0).Timeout(requestTimeout).Do(ctx).Error()
}

// isRefusal reports whether the API server said no. That need not be status 429:
// a pod under two budgets gets 500, and admission may answer anything.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err)
}

// describeRefusal adds the cause, which is where the API server names the budget.
func describeRefusal(err error) string {
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return err.Error() + " " + cause.Message
	}
	return err.Error()
}
