package brake

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/watches"
)

// +kubebuilder:rbac:groups=peerwatch.io,resources=peers,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch

var engagedGauge = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "peerwatch_brake_engaged", Help: "1 while so many peers are failing that no new action starts.",
})

// Setup returns a Brake that follows the Peers and Nodes while mgr leads. The settling period is measured with getTime.
func Setup(mgr manager.Manager, options Options, getTime func() time.Time) (*Brake, error) {
	b := newBrake(options, getTime)
	return b, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		recount := func(object client.Object) { b.recountPeer(ctx, mgr.GetCache(), object.GetName()) }
		for _, kind := range []client.Object{&corev1.Node{}, &v1alpha1.Peer{}} {
			handler := watches.Handler[client.Object]{OnChange: func(_, object client.Object, _ bool) { recount(object) }, OnDelete: recount}
			if err := watches.Subscribe(ctx, mgr.GetCache(), kind, handler); err != nil {
				return err
			}
		}
		b.finishSync()
		return nil
	}))
}

// recountPeer reads the cache under the lock, so that of two handlers the later read is also applied last.
func (b *Brake) recountPeer(ctx context.Context, cache client.Reader, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var peer v1alpha1.Peer
	var node corev1.Node
	var state *peerState
	if key := (client.ObjectKey{Name: name}); cache.Get(ctx, key, &peer, client.UnsafeDisableDeepCopy) == nil {
		_ = cache.Get(ctx, key, &node, client.UnsafeDisableDeepCopy) // a missing Node has no labels
		state = getPeerState(&peer, &node, time.Now())
	}
	b.setPeer(name, state)
	if b.exceedsLimit(b.failingCount) {
		engagedGauge.Set(1)
	} else {
		engagedGauge.Set(0)
	}
}

// getPeerState returns nil for a peer that is expected to be down, or that runs no pods.
func getPeerState(peer *v1alpha1.Peer, node *corev1.Node, now time.Time) *peerState {
	heldOut := peer.Spec.Override.InForce(now) && peer.Spec.Override.Mode == v1alpha1.OutOfService
	transient := peer.Labels[v1alpha1.LabelTransient] == "true" || node.Labels[v1alpha1.LabelTransient] == "true"
	if peer.Spec.External != nil || heldOut || transient {
		return nil
	}
	state := &peerState{failing: peer.Status.HasNodeFault()}
	if active := meta.FindStatusCondition(peer.Status.Conditions, v1alpha1.ConditionActive); active != nil {
		state.since = active.LastTransitionTime.Time
	}
	return state
}
