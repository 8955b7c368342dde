// Package cluster is the prober's store in a Kubernetes cluster. It uses the
// bare REST client and watches two objects, to stay small on any size of cluster.
package cluster

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/apiconfig"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// +kubebuilder:rbac:groups=peerwatch.io,resources=peers,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=peerwatch.io,resources=peerobservations,verbs=create;patch
// +kubebuilder:rbac:groups=peerwatch.io,resources=verificationrounds,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get

// requestTimeout outlasts a slow store, so that its writes are not abandoned and made again.
const requestTimeout = 25 * time.Second

// Store is one node's view of the API.
type Store struct {
	api   *rest.RESTClient
	clock apiconfig.Clock
	node  string
	log   *slog.Logger
	// uid is that of this node's Peer, which owns what it writes.
	uid atomic.Pointer[types.UID]
	// publicKey is the key of the latest announcement.
	publicKey atomic.Pointer[wire.PublicKey]
	// exists says by name whether an observation is stored. Of others, inherited says whether an earlier epoch may have left them.
	exists    *lru.Cache
	inherited atomic.Bool
}

// New returns the store of a node's prober.
func New(config *rest.Config, node string, log *slog.Logger) (*Store, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.DisableCompression = true
	s := &Store{node: node, log: log, exists: lru.New(128)}
	config.Wrap(s.clock.Read)
	var err error
	s.api, err = rest.RESTClientFor(config)
	return s, err
}

// Trusted lists nobody: in a cluster, keys come only from the API.
func (*Store) Trusted() []wire.Contact { return nil }

// Write stores a report or a heartbeat.
func (s *Store) Write(ctx context.Context, w detector.Write) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if w.Report == nil {
		return s.patch(ctx, v1alpha1.PeerResource, s.node, set("/spec/heartbeat", []byte(w.Signed)))
	}
	var by convert.ProxyWrite
	if w.ChainDepth > 0 {
		by = convert.ProxyWrite{Writer: membership.Name(s.node), ChainDepth: w.ChainDepth}
	}
	spec := convert.ObservationSpec(w.Report, w.Signed, by)
	spec.ClockLeadSeconds = int64(s.clock.Lead(spec.ReportedAt.Time).Seconds())
	return s.observe(ctx, spec)
}

// observe creates or updates an observation. It remembers which is needed: where requests queue,
// a wrong guess doubles the wait, and a write that always ran out of time in its second half would never land.
func (s *Store) observe(ctx context.Context, spec v1alpha1.PeerObservationSpec) (err error) {
	name, exists := spec.ObjectName(), s.inherited.Load()
	if known, ok := s.exists.Get(name); ok {
		exists = known.(bool)
	}
	for range 2 {
		if exists {
			err = s.patch(ctx, v1alpha1.ObservationResource, name, set("/spec", spec), untrack)
		} else {
			owner := metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Peer", Name: s.node, UID: *s.uid.Load()}
			err = s.api.Post().Resource(v1alpha1.ObservationResource).Body(&v1alpha1.PeerObservation{
				Name: name, OwnerReferences: []metav1.OwnerReference{owner}, Spec: spec,
			}).Do(ctx).Error()
		}
		if !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) {
			break
		}
		exists = !exists
	}
	s.exists.Add(name, exists || err == nil)
	return err
}

// Lookup reads the key of a peer that gossip has spoken of. The API server's cache is fresh
// enough for that, and far cheaper than its store.
func (s *Store) Lookup(ctx context.Context, name membership.Name) (*wire.Contact, error) {
	var peer v1alpha1.Peer
	err := s.api.Get().Resource(v1alpha1.PeerResource).Name(string(name)).Param("resourceVersion", "0").Timeout(requestTimeout).Do(ctx).Into(&peer)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return convert.DecodeAcceptedContact(&peer), nil
}

// operation is one step of a JSON patch. Unlike a merge patch, that also drops what a new value leaves out.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// untrack turns off the API server's record of who wrote which field, until someone
// applies the object. The record would be a third or more of its size, and of the cost of each write.
var untrack = operation{"add", "/metadata/managedFields", json.RawMessage("[{}]")}

func set[T []byte | v1alpha1.PeerObservationSpec](path string, value T) operation {
	encoded, _ := json.Marshal(value) // neither type can fail
	return operation{"add", path, encoded}
}

func (s *Store) patch(ctx context.Context, resource, name string, steps ...operation) error {
	body, err := json.Marshal(steps)
	if err != nil {
		return err
	}
	return s.api.Patch(types.JSONPatchType).Resource(resource).Name(name).Body(body).Do(ctx).Error()
}
