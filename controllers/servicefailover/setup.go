// Package servicefailover takes the pods of a failed node out of their Services, and puts them back.
package servicefailover

import (
	"context"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/brake"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list
// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=nodes;services,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,verbs=list;watch
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,verbs=list
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=list
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list
// +kubebuilder:rbac:groups=peerwatch.io,resources=peers,verbs=get;list;watch
// +kubebuilder:rbac:groups=peerwatch.io,resources=peers/status,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Options configure the controller.
type Options struct {
	// Enabled false leaves only the restoration of pods that were withdrawn earlier.
	Enabled bool
	// ObserveOnly records an Event in place of each withdrawal.
	ObserveOnly bool
	// HostNetworkProbes is true if the probes do not cross the pod network.
	HostNetworkProbes bool
}

// Evaluator knows what the stored status does not. Its method must not block.
type Evaluator interface {
	GetEvidence(node string) evaluator.Evidence
}

// Brake tells whether too many peers are failing.
type Brake interface {
	GetState() brake.State
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Setup adds the controller to a manager whose cache uses GetCacheOptions.
func Setup(mgr ctrl.Manager, options Options, evidence Evaluator, actionBrake Brake, clock clock.PassiveClock) (*Controller, error) {
	c := &Controller{
		options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: mgr.GetEventRecorder(eventSource),
		evaluator: evidence, brake: actionBrake, clock: clock,
		nodes: map[string]*nodeRecord{}, suspended: sets.New[types.UID](),
		budgetRetryAt: map[types.UID]time.Time{},
		budgetBackoff: workqueue.NewTypedItemExponentialFailureRateLimiter[types.UID](minBudgetBackoff, maxBudgetBackoff),
	}
	builder := ctrl.NewControllerManagedBy(mgr).Named("service-failover").
		Watches(&v1alpha1.Peer{}, newHandler(c.onPeerChange)).
		Watches(&corev1.Node{}, newHandler(c.onNodeChange)).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			go c.findWithdrawnPods(ctx, q)
			return nil
		})).
		// The default back-off grows to 16 minutes, which would leave a recovered node's pods withdrawn.
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, 2*time.Second),
		})
	var err error
	if options.Enabled {
		builder = builder.Watches(&discoveryv1.EndpointSlice{}, newHandler(c.onSliceChange))
		err = indexSlices(mgr.GetFieldIndexer())
		// These start with the manager, so that the first withdrawal does not wait for them.
		for _, kind := range []client.Object{&corev1.Service{}, &admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}} {
			_, informerErr := mgr.GetCache().GetInformer(context.Background(), kind)
			err = errors.Join(err, informerErr)
		}
	}
	return c, errors.Join(err, builder.Complete(c))
}

// newHandler passes nil as previous for a creation, and as current for a deletion.
func newHandler[T any, Pointer interface {
	*T
	client.Object
}](onChange func(ctx context.Context, previous, current Pointer, q queue)) handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { onChange(ctx, nil, e.Object.(Pointer), q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			onChange(ctx, e.ObjectOld.(Pointer), e.ObjectNew.(Pointer), q)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { onChange(ctx, e.Object.(Pointer), nil, q) },
	}
}

// findWithdrawnPods enqueues the nodes on which an earlier leader withdrew pods, whatever became of their Peers and Services.
func (c *Controller) findWithdrawnPods(ctx context.Context, q queue) {
	_ = wait.PollUntilContextCancel(ctx, resyncInterval, true, func(ctx context.Context) (bool, error) {
		pods, err := readiness.ListWithdrawn(ctx, c.live)
		if err != nil && ctx.Err() == nil {
			ctrl.Log.Error(err, "Listing the withdrawn pods")
		}
		for _, pod := range pods {
			c.invalidate(q, pod.Spec.NodeName)
		}
		return err == nil, nil
	})
}
