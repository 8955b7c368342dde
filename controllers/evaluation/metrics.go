package evaluation

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/evaluation/adapter"
	"github.com/peerwatch/peerwatch/internal/membership"
)

var (
	register = promauto.With(metrics.Registry)

	rejectionCounter = register.NewCounterVec(prometheus.CounterOpts{
		Name: "peerwatch_rejections_total", Help: "Reports, announcements and heartbeats that were rejected.",
	}, []string{"reason"})
	conflictCounter = register.NewCounter(prometheus.CounterOpts{
		Name: "peerwatch_sequence_conflicts_total", Help: "Times that an observer signed two reports with one sequence.",
	})
	transitionCounter = register.NewCounterVec(prometheus.CounterOpts{
		Name: "peerwatch_transitions_total", Help: "Changes of state.",
	}, []string{"from", "to"})
	evaluationSeconds = register.NewHistogram(prometheus.HistogramOpts{
		Name: "peerwatch_judge_step_seconds", Help: "Time to evaluate every peer once.",
		Buckets: prometheus.ExponentialBuckets(0.0001, 4, 7),
	})
	lastContactGauge = register.NewGauge(prometheus.GaugeOpts{
		Name: "peerwatch_judge_last_contact_timestamp_seconds", Help: "When the leader last read from the API server. Zero on a standby.",
	})
	writeErrorCounter = register.NewCounter(prometheus.CounterOpts{
		Name: "peerwatch_evaluator_write_errors_total", Help: "Writes of a status or of the verification round that failed and will be retried.",
	})
	writeDelayGauge = register.NewGauge(prometheus.GaugeOpts{
		Name: "peerwatch_write_delay_seconds", Help: "How late the API server has stored the probers' writes in the last minute. Timeouts are extended by it.",
	})
	overloadGauge = register.NewGauge(prometheus.GaugeOpts{
		Name: "peerwatch_overload_mode", Help: "1 while many peers fail together or most writes are late, and the write budget is reduced.",
	})
	budgetGauge = register.NewGauge(prometheus.GaugeOpts{
		Name: "peerwatch_write_budget_tokens", Help: "Deferrable writes that may be made now. Below 1, they wait.",
	})
)

func init() {
	// A series that starts at zero lets an alert see its first increase.
	for _, fault := range membership.Faults {
		rejectionCounter.WithLabelValues(string(fault))
	}
	transitionCounter.WithLabelValues(string(v1alpha1.StateActive), string(v1alpha1.StateSuspect))
}

// recordMetrics also logs each change of flow control.
func (t *term) recordMetrics(ready *adapter.Ready, startedAt time.Time) {
	for _, rejection := range ready.Rejections {
		rejectionCounter.WithLabelValues(string(rejection.Fault)).Inc()
	}
	conflictCounter.Add(float64(ready.ConflictCount))
	if !ready.Evaluated {
		return
	}
	evaluationSeconds.Observe(time.Since(startedAt).Seconds())
	flow := ready.Flow
	writeDelayGauge.Set(flow.WriteDelay.Seconds())
	budgetGauge.Set(t.budget.GetTokens(startedAt))
	if flow.Overloaded {
		overloadGauge.Set(1)
	} else {
		overloadGauge.Set(0)
	}
	switch {
	case flow.Overloaded && !t.flow.Overloaded:
		ctrl.Log.Info("Overload mode started", "writeDelay", flow.WriteDelay.String())
	case !flow.Overloaded && t.flow.Overloaded:
		ctrl.Log.Info("Overload mode ended", "writeDelay", flow.WriteDelay.String())
	}
	switch {
	case flow.DeferredCount > 0 && t.flow.DeferredCount == 0:
		ctrl.Log.Info("Write budget exhausted", "deferredStatuses", flow.DeferredCount)
	case flow.DeferredCount == 0 && t.flow.DeferredCount > 0:
		ctrl.Log.Info("Write budget available")
	}
	t.flow = flow
}
