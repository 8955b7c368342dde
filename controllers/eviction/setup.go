// Package eviction moves pods that opt in off peers that have stopped answering.
package eviction

import (
	"context"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/brake"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch
// +kubebuilder:rbac:groups=peerwatch.io,resources=peers,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Evaluator knows what the stored status does not. Its method must not block.
type Evaluator interface {
	GetEvidence(node string) evaluator.Evidence
}

// Brake tells whether too many peers are failing.
type Brake interface {
	GetState() brake.State
}

// Withdrawals keeps withdrawn pods from exhausting a disruption budget.
type Withdrawals interface {
	// RetryEviction returns the result of calling evict again, or refusal if withdrawals are not its cause.
	RetryEviction(ctx context.Context, pod *corev1.Pod, refusal error, evict func() error) error
}

// PodSelector matches the pods that opt in. The manager's cache needs no others.
func PodSelector() labels.Selector { return optedIn }

var optedIn = labels.SelectorFromSet(labels.Set{v1alpha1.LabelEvict: "true"})

const byNode = "eviction.nodeName"

// Setup adds the controller to mgr, unless eviction is disabled.
func Setup(mgr ctrl.Manager, options Options, evidence Evaluator, actionBrake Brake, withdrawals Withdrawals) error {
	if err := options.Validate(); err != nil || !options.Enabled {
		return err
	}
	r, err := newReconciler(mgr, options, evidence, actionBrake, withdrawals)
	if err != nil {
		return err
	}
	err = mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.Pod{}, byNode, func(pod client.Object) []string {
		return []string{pod.(*corev1.Pod).Spec.NodeName}
	})
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("eviction").
		For(&corev1.Pod{}).
		Watches(&v1alpha1.Peer{}, handler.EnqueueRequestsFromMapFunc(r.listPodsOnPeer),
			builder.WithPredicates(predicate.Funcs{UpdateFunc: hasRelevantChange})).
		// One worker keeps the rate limit exact, and the notes need no lock.
		WithOptions(controller.Options{MaxConcurrentReconciles: 1}).
		Complete(r)
}

func newReconciler(mgr ctrl.Manager, options Options, evidence Evaluator, actionBrake Brake, withdrawals Withdrawals) (*reconciler, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return &reconciler{
		Options:       options,
		cache:         mgr.GetCache(),
		api:           core.RESTClient(),
		writer:        mgr.GetClient(),
		withdrawals:   withdrawals,
		recorder:      mgr.GetEventRecorder("peerwatch.io/eviction"),
		evaluator:     evidence,
		brake:         actionBrake,
		evictedOwners: lru.New(maxEvictedOwners),
		clock:         clock.RealClock{},
		limiter:       rate.NewLimiter(rate.Limit(options.PerMinute)/60, options.Burst),
		memories:      map[client.ObjectKey]*podMemory{},
	}, nil
}

func hasRelevantChange(e event.UpdateEvent) bool {
	was, is := e.ObjectOld.(*v1alpha1.Peer), e.ObjectNew.(*v1alpha1.Peer)
	return was.Status.State != is.Status.State || was.Status.Reason != is.Status.Reason ||
		convert.IsReporting(was) != convert.IsReporting(is) || (was.Status.Silence == nil) != (is.Status.Silence == nil) ||
		!equality.Semantic.DeepEqual(was.Spec.Override, is.Spec.Override)
}

func (r *reconciler) listPodsOnPeer(ctx context.Context, peer client.Object) []ctrl.Request {
	var pods corev1.PodList
	if err := r.cache.List(ctx, &pods, client.MatchingFields{byNode: peer.GetName()}, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing the pods of a peer", "peer", peer.GetName())
	}
	requests := make([]ctrl.Request, len(pods.Items))
	for i := range pods.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&pods.Items[i])
	}
	return requests
}
