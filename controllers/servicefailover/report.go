package servicefailover

import (
	"context"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

const eventSource = "peerwatch.io/service-failover"

// action labels peerwatch_service_failover_pods_total. It is empty for a pod that was left as it was.
type action string

const (
	actionWithdrawn action = "withdrawn"
	actionRestored  action = "restored"
)

var (
	register = promauto.With(metrics.Registry)

	actionCounter = register.NewCounterVec(prometheus.CounterOpts{
		Name: "peerwatch_service_failover_pods_total", Help: "Pods that were withdrawn from their Services, or restored to them.",
	}, []string{"action"})
	keptCounter = register.NewCounterVec(prometheus.CounterOpts{
		Name: "peerwatch_service_failover_kept_total", Help: "Pods on a failing node that a rule kept in their Services.",
	}, []string{"reason"})
	errorCounter = register.NewCounter(prometheus.CounterOpts{
		Name: "peerwatch_service_failover_errors_total", Help: "Withdrawals and restorations that failed and will be retried.",
	})
)

func init() {
	// A series that starts at zero lets an alert see its first increase.
	actionCounter.WithLabelValues(string(actionWithdrawn))
	actionCounter.WithLabelValues(string(actionRestored))
	for reason := range withdrawal.Explanations {
		keptCounter.WithLabelValues(string(reason))
	}
}

// report records the Events and the metrics of one evaluation, and stores its result in the node's Peer.
func (c *Controller) report(ctx context.Context, name string, outcomes []outcome) error {
	for _, o := range outcomes {
		c.reportAction(ctx, name, o)
	}
	status := summarizeOutcomes(outcomes)
	var previous *v1alpha1.ServiceFailover
	var reader client.Reader = c.client
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		peer := &v1alpha1.Peer{}
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, peer); err != nil {
			return err
		}
		reader = c.live
		previous = peer.Status.ServiceFailover
		if equality.Semantic.DeepEqual(previous, status) {
			return nil
		}
		peer.Status.ServiceFailover = status
		return c.client.Status().Update(ctx, peer)
	})
	if err != nil || status == nil {
		return client.IgnoreNotFound(err)
	}
	// Comparing with the stored status gives one Event for each pod and reason, also across a change of leader.
	for _, o := range outcomes {
		if entry := newKeptPod(o); slices.Contains(status.Kept, entry) && (previous == nil || !slices.Contains(previous.Kept, entry)) {
			keptCounter.WithLabelValues(entry.Reason).Inc()
			c.recorder.Eventf(o.pod, nil, corev1.EventTypeWarning, string(v1alpha1.ReasonKeptInServices), "Withdraw",
				"Peer %s is failing, but the pod stays in its Services (%s), because %s.", name, entry.Reason, withdrawal.Explanations[o.keptBecause])
		}
	}
	return nil
}

func (c *Controller) reportAction(ctx context.Context, node string, o outcome) {
	switch {
	case o.err != nil:
		errorCounter.Inc()
		return
	case o.action == actionWithdrawn:
		c.recorder.Eventf(o.pod, nil, corev1.EventTypeWarning, string(v1alpha1.ReasonWithdrawnFromServices), "Withdraw",
			"The pod was taken out of its Services, because its node cannot be reached. kubectl peers why %s has the evidence.", node)
	case o.action == actionRestored && readiness.IsReady(o.pod):
		c.recorder.Eventf(o.pod, nil, corev1.EventTypeNormal, string(v1alpha1.ReasonRestoredToServices), "Restore", "The pod is back in its Services.")
	case o.action == actionRestored:
		c.recorder.Eventf(o.pod, nil, corev1.EventTypeNormal, string(v1alpha1.ReasonRestoredToServices), "Restore", "The pod returns to its Services when its kubelet reports it as Ready.")
	default:
		return
	}
	actionCounter.WithLabelValues(string(o.action)).Inc()
	ctrl.LoggerFrom(ctx).Info("Service failover", "action", o.action, "pod", client.ObjectKeyFromObject(o.pod).String())
}

func newKeptPod(o outcome) v1alpha1.KeptPod {
	return v1alpha1.KeptPod{Pod: client.ObjectKeyFromObject(o.pod).String(), Reason: string(o.keptBecause)}
}

// summarizeOutcomes returns nil if no pod is withdrawn or kept. The API server lists pods in order, so equal results are equal lists.
func summarizeOutcomes(outcomes []outcome) *v1alpha1.ServiceFailover {
	var status v1alpha1.ServiceFailover
	for _, o := range outcomes {
		withdrawn := readiness.IsWithdrawn(o.pod)
		switch {
		case !withdrawn && o.keptBecause == "":
		case len(status.Withdrawn)+len(status.Kept) == v1alpha1.MaxListedPods:
			status.UnlistedPods++
		case withdrawn:
			status.Withdrawn = append(status.Withdrawn, client.ObjectKeyFromObject(o.pod).String())
		default:
			status.Kept = append(status.Kept, newKeptPod(o))
		}
	}
	if len(status.Withdrawn)+len(status.Kept) == 0 {
		return nil
	}
	return &status
}
