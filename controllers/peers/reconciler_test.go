package peers

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/apiserver"
)

// cacheWithoutNodes is a cache that has yet to see any Node.
type cacheWithoutNodes struct{ client.Client }

func (c cacheWithoutNodes) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if _, isNode := object.(*corev1.Node); isNode {
		return apierrors.NewNotFound(corev1.Resource("nodes"), key.Name)
	}
	return c.Client.Get(ctx, key, object, options...)
}

func TestReconcile(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	server, err := apiserver.Start()
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(server.Stop()).To(Succeed()) }()
	api := server.Client
	r := &reconciler{client: cacheWithoutNodes{api}, live: api}
	reconcile := func(peer *v1alpha1.Peer) error {
		g.Expect(r.Reconcile(ctx, ctrl.Request{Name: peer.Name})).Error().NotTo(HaveOccurred())
		return api.Get(ctx, client.ObjectKeyFromObject(peer), peer)
	}

	external := &v1alpha1.Peer{Name: "mac", Spec: v1alpha1.PeerSpec{External: &v1alpha1.External{PublicKey: make([]byte, 32)}}}
	g.Expect(api.Create(ctx, external)).To(Succeed())
	g.Expect(reconcile(external)).To(Succeed(), "an external peer needs no Node")

	node := &corev1.Node{Name: "a"}
	g.Expect(api.Create(ctx, node)).To(Succeed())
	peer := &v1alpha1.Peer{
		Name: "a", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: "a", UID: node.UID, Controller: new(true)}},
		Spec: v1alpha1.PeerSpec{NodeName: "a", Endpoint: "127.0.0.1:7947", EndpointEpoch: 1, PublicKey: make([]byte, 32), Announcement: []byte{1}},
	}
	g.Expect(api.Create(ctx, peer)).To(Succeed())
	peer.Status = v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Confidence: "0.50"}
	g.Expect(api.Status().Update(ctx, peer)).To(Succeed())
	g.Expect(reconcile(peer)).To(Succeed(), "only the cache lacks the Node")
	g.Expect(testutil.ToFloat64(stateGauge.WithLabelValues("a", "SUSPECT"))).To(Equal(1.0))
	g.Expect(testutil.ToFloat64(confidenceGauge)).To(Equal(0.5))

	g.Expect(api.Delete(ctx, node)).To(Succeed())
	g.Expect(api.Create(ctx, &corev1.Node{Name: "a"})).To(Succeed())
	g.Expect(reconcile(peer)).To(MatchError(apierrors.IsNotFound, "IsNotFound"), "another Node has the name")
	g.Expect(reconcile(peer)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	g.Expect(testutil.CollectAndCount(stateGauge)).To(BeZero())
}
