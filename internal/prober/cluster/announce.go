package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Announce claims the next epoch under a new key, which never leaves memory.
func (s *Store) Announce(ctx context.Context, endpoint netip.AddrPort) (wire.ID, wire.Signer, error) {
	key := wire.NewKey()
	var peer *v1alpha1.Peer
	err := s.persist(ctx, "Cannot announce yet", func() (done bool, err error) {
		peer, err = s.claim(ctx, endpoint, key)
		return err == nil, err
	})
	if err != nil {
		return wire.ID{}, nil, err
	}
	s.uid.Store(&peer.UID)
	s.publicKey.Store(new(key.Public()))
	s.inherited.Store(peer.Spec.EndpointEpoch > 1)
	return wire.ID{Name: membership.Name(s.node), UID: membership.UID(peer.UID), Epoch: membership.Epoch(peer.Spec.EndpointEpoch)}, key, nil
}

// persist tries about once a second, with no backoff: a prober that came back
// late from an API outage would be taken for absent. Each new error is logged once.
func (s *Store) persist(ctx context.Context, complaint string, try func() (done bool, _ error)) error {
	logged := ""
	every := wait.Backoff{Duration: 500 * time.Millisecond, Jitter: 1}
	return every.DelayFunc().Until(ctx, true, false, func(context.Context) (bool, error) {
		done, err := try()
		if err == nil {
			logged = ""
		} else if kind := fmt.Sprint(apierrors.ReasonForError(err), "error"); kind != logged && ctx.Err() == nil {
			logged = kind
			s.log.Warn(complaint, "error", err)
		}
		return done, nil
	})
}

// claim makes one guarded attempt, so that of two racing writers each epoch has one winner.
func (s *Store) claim(ctx context.Context, endpoint netip.AddrPort, key wire.Key) (*v1alpha1.Peer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	peer, public := &v1alpha1.Peer{}, key.Public()
	err := s.api.Get().Resource(v1alpha1.PeerResource).Name(s.node).Do(ctx).Into(peer)
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return nil, err
	case peer.Spec.External != nil:
		return nil, fmt.Errorf("the Peer %s is an enrolled external peer, and this Node has its name", s.node)
	case bytes.Equal(peer.Spec.PublicKey, public[:]):
		return peer, nil // the last attempt was stored, and its reply lost
	}
	a := wire.Announcement{
		Peer:     wire.ID{Name: membership.Name(s.node), Epoch: membership.Epoch(peer.Spec.EndpointEpoch + 1)},
		Endpoint: endpoint, Key: public, WatchesRound: true,
	}
	spec := convert.Announce(v1alpha1.PeerSpec{}, a, wire.Seal(key, a))
	if err != nil {
		return s.create(ctx, spec)
	}
	// A merge patch leaves the operator's fields alone, and is guarded only if it names the version.
	body, err := json.Marshal(v1alpha1.Peer{ResourceVersion: peer.ResourceVersion, Spec: spec})
	if err != nil {
		return nil, err
	}
	return peer, s.api.Patch(types.MergePatchType).Resource(v1alpha1.PeerResource).Name(s.node).Body(body).Do(ctx).Into(peer)
}

func (s *Store) create(ctx context.Context, spec v1alpha1.PeerSpec) (*v1alpha1.Peer, error) {
	raw, err := s.api.Get().AbsPath("/api/v1/nodes", s.node).
		SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1").DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the Node %s: %w", s.node, err)
	}
	var node metav1.PartialObjectMetadata
	if err := json.Unmarshal(raw, &node); err != nil {
		return nil, err
	}
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Node", Name: s.node, UID: node.UID, Controller: new(true)}
	peer := &v1alpha1.Peer{Name: s.node, OwnerReferences: []metav1.OwnerReference{owner}, Spec: spec}
	if err := s.api.Post().Resource(v1alpha1.PeerResource).Body(peer).Do(ctx).Into(peer); err != nil {
		return nil, err
	}
	return peer, s.patch(ctx, v1alpha1.PeerResource, s.node, untrack) // a create cannot turn it off
}
