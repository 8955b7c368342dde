// Package nodes keeps each Node's labels, taint and condition in line with its Peer's stored status.
package nodes

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=nodes/status,verbs=patch

var timeToTaint = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
	Name: "peerwatch_accusation_to_taint_seconds", Help: "Time from the first failure report on a peer to the taint on its Node.",
	Buckets: []float64{0.05, 0.1, 0.25, 0.5, 1, 2, 4, 6, 10, 20, 60},
})

// budgetRetryInterval is how often a deferred write of the condition asks for the write budget.
const budgetRetryInterval = time.Second

// Evaluator supplies what the stored status does not. Its methods must not block.
type Evaluator interface {
	GetEvidence(node string) evaluator.Evidence
	// TryAcquireWrite reports whether a write that only people read may be made now.
	TryAcquireWrite() bool
}

type reconciler struct {
	client      client.Client
	live        client.Reader
	events      events.EventRecorder
	evaluator   Evaluator
	observeOnly bool
}

// Setup adds the controller to the manager. With observeOnly it only removes what it set earlier.
func Setup(mgr ctrl.Manager, evidence Evaluator, recorder events.EventRecorder, observeOnly bool) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&corev1.Node{}).
		Watches(&v1alpha1.Peer{}, &handler.EnqueueRequestForObject{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: 16}).
		Complete(&reconciler{mgr.GetClient(), mgr.GetAPIReader(), recorder, evidence, observeOnly})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	node, peer := &corev1.Node{}, &v1alpha1.Peer{}
	if err := r.client.Get(ctx, req.NamespacedName, node); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.client.Get(ctx, req.NamespacedName, peer, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	var expected nodestate.State
	if peer.Spec.NodeName != "" && !peer.Outlived(node) && !r.observeOnly {
		expected = nodestate.GetDesired(&peer.Status, node)
	}
	retainted, err := expected.ApplyLabelsAndTaint(ctx, r.client, r.live, node)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if retainted {
		r.recordTaintChange(ctx, node.DeepCopy(), peer, expected.Taint)
	}
	if expected.HasCondition(node) {
		return ctrl.Result{}, nil
	}
	if !r.evaluator.TryAcquireWrite() { // the scheduler does not read the condition
		return ctrl.Result{RequeueAfter: budgetRetryInterval}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(expected.SetCondition(ctx, r.client, node))
}

func (r *reconciler) recordTaintChange(ctx context.Context, node *corev1.Node, peer *v1alpha1.Peer, taint *corev1.Taint) {
	if taint == nil {
		r.events.Eventf(node, nil, corev1.EventTypeNormal, string(v1alpha1.ReasonPeerUntainted), "Untaint", "peerwatch removed its taint.")
		ctrl.LoggerFrom(ctx).Info("Taint removed")
		return
	}
	r.events.Eventf(node, nil, corev1.EventTypeWarning, string(v1alpha1.ReasonPeerTainted), "Taint", "%s. kubectl peers why %s has the evidence.", taint.ToString(), peer.Name)
	ctrl.LoggerFrom(ctx).Info("Taint set", "taint", taint.ToString())
	if failingFor := r.evaluator.GetEvidence(node.Name).FailingFor; failingFor > 0 && taint.Key == v1alpha1.TaintUnreachable {
		timeToTaint.Observe(failingFor.Seconds())
	}
}
