// Package peers deletes a Peer whose Node is gone, and exports each stored status as metrics.
package peers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// +kubebuilder:rbac:groups=peerwatch.io,resources=peers,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;watch

type reconciler struct {
	// client reads from the cache, and live from the API server.
	client client.Client
	live   client.Reader
}

// Setup adds the controller to the manager.
func Setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Peer{}).
		Watches(&corev1.Node{}, &handler.EnqueueRequestForObject{}).
		Complete(&reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader()})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	peer := &v1alpha1.Peer{}
	if err := r.client.Get(ctx, req.NamespacedName, peer, client.UnsafeDisableDeepCopy); err != nil {
		if apierrors.IsNotFound(err) {
			deleteMetrics(req.Name)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	setMetrics(peer)
	orphaned, err := r.isOrphaned(ctx, peer)
	if orphaned {
		err = r.client.Delete(ctx, peer.DeepCopy(), client.Preconditions{UID: &peer.UID})
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

// isOrphaned reports whether a read from the API server confirms that the Node that owns a Peer is gone.
func (r *reconciler) isOrphaned(ctx context.Context, peer *v1alpha1.Peer) (bool, error) {
	if peer.Spec.External != nil {
		return false, nil
	}
	for _, reader := range []client.Reader{r.client, r.live} {
		node := &corev1.Node{}
		err := reader.Get(ctx, client.ObjectKey{Name: peer.Name}, node)
		if client.IgnoreNotFound(err) != nil || err == nil && !peer.Outlived(node) {
			return false, err
		}
	}
	return true, nil
}
