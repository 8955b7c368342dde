package evaluation

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/watches"
	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
)

var errDatastoreRestored = errors.New("a resourceVersion decreased, so the datastore was restored from a backup")

// subscribe returns once every stored object has been sent to the adapter, in the order that it requires. Changes follow until the term ends.
func (t *term) subscribe() error {
	a := t.adapter
	err := subscribeKind(t, t.cache, a.OnNodeUpdate, a.OnNodeDelete)
	if err == nil && t.proberPods != nil {
		err = subscribeKind(t, t.proberPods, a.OnPodUpdate, a.OnPodDelete)
	}
	return errors.Join(err,
		subscribeKind(t, t.cache, a.OnLeaseUpdate, a.OnLeaseDelete),
		subscribeKind(t, t.cache, a.OnRoundUpdate, a.OnRoundDelete),
		subscribeKind(t, t.cache, a.OnPeerUpdate, a.OnPeerDelete),
		subscribeKind(t, t.cache, a.OnObservationUpdate, a.OnObservationDelete),
	)
}

// subscribeKind ends the term when an object's resourceVersion decreases, because the evaluator's epochs and replay guards would reject what follows.
func subscribeKind[T any, Pointer interface {
	*T
	client.Object
}](t *term, informers cache.Informers, onUpdate func(time.Time, Pointer, bool), onDelete func(time.Time, Pointer)) error {
	return watches.Subscribe(t.ctx, informers, Pointer(new(T)), watches.Handler[Pointer]{
		OnDelete: func(object Pointer) { t.send(func(now time.Time) { onDelete(now, object) }) },
		OnChange: func(previous, object Pointer, initial bool) {
			if previous != nil {
				if order, _ := resourceversion.CompareResourceVersion(object.GetResourceVersion(), previous.GetResourceVersion()); order < 0 {
					t.cancel(errDatastoreRestored)
				}
			}
			t.send(func(now time.Time) { onUpdate(now, object, initial) })
		},
	})
}

// checkContact confirms that the evaluator can observe the cluster: a read reaches the datastore, and every watch is open.
func (t *term) checkContact() {
	wait.NonSlidingUntilWithContext(t.ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, timing.ContactTimeout)
		defer cancel()
		err := t.live.Get(ctx, client.ObjectKey{Name: "contact"}, &v1alpha1.PeerObservation{})
		if !t.monitor.AreConnected() {
			t.send(t.adapter.OnWatchesLost)
		} else if client.IgnoreNotFound(err) == nil {
			t.send(t.adapter.OnAPIAnswered)
			if t.isElected() {
				lastContactGauge.SetToCurrentTime()
			}
		}
	}, timing.ContactInterval)
}

// newProberPodCache is separate from the manager's cache, which holds only pods that opt in to eviction.
func newProberPodCache(mgr manager.Manager, monitor *watches.Monitor, namespace string) (cache.Cache, error) {
	return monitor.AddCache(mgr, &corev1.Pod{}, cache.Options{
		DefaultNamespaces:    map[string]cache.Config{namespace: {}},
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"app.kubernetes.io/name": "peerwatch", "app.kubernetes.io/component": "prober"}),
		DefaultTransform:     trimPod,
	})
}

func trimPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.ObjectMeta = metav1.ObjectMeta{
			Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID,
			ResourceVersion: pod.ResourceVersion, DeletionTimestamp: pod.DeletionTimestamp,
		}
		pod.Spec = corev1.PodSpec{NodeName: pod.Spec.NodeName}
		pod.Status = corev1.PodStatus{Phase: pod.Status.Phase, PodIP: pod.Status.PodIP, ContainerStatuses: pod.Status.ContainerStatuses}
	}
	return object, nil
}
