package eviction

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

const (
	resultEvicted  = "evicted"
	resultRefused  = "refused"
	resultFailed   = "failed"
	resultOutdated = "outdated"
)

var (
	attemptCounter = newCounter("peerwatch_evictions_total", "Requests to the Eviction API, by result.", "result",
		resultEvicted, resultRefused, resultFailed, resultOutdated)
	blockedCounter = newCounter("peerwatch_evictions_held_back_total",
		"Pods that a safety rule kept on a failing peer, counted once per reason and outage.", "reason",
		v1alpha1.ReasonProberDown, v1alpha1.ReasonLargePacketsLost, v1alpha1.ReasonDaemonSetPod, v1alpha1.ReasonMirrorPod, v1alpha1.ReasonNoController,
		v1alpha1.ReasonHeldInService, v1alpha1.ReasonStaleEvidence, v1alpha1.ReasonTooManyPeersDown, v1alpha1.ReasonEvictionRateLimited, v1alpha1.ReasonObserveOnly,
		v1alpha1.ReasonBrakeSettling, v1alpha1.ReasonHostNetworkProbes, v1alpha1.ReasonPlacedOnFailedNode,
		v1alpha1.ReasonNewConnectionsFail, v1alpha1.ReasonClusterIPsUnreachable)
)

// newCounter starts each series at zero, or increase() would miss its first step.
func newCounter[Value ~string](name, help, label string, values ...Value) *prometheus.CounterVec {
	c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		c.WithLabelValues(string(value))
	}
	metrics.Registry.MustRegister(c)
	return c
}
