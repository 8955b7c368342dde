package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/wire"
)

var (
	errDeleted       = errors.New("this node's Peer was deleted")
	errIdentityStale = errors.New("this node's Peer holds the identity of another prober process, as after a datastore restore")
)

// Follow watches two objects: this node's Peer, whose status names its targets, and the verification round.
func (s *Store) Follow(ctx context.Context, id wire.ID, follower prober.Follower) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.followRound(ctx, follower.OnRound)

	var epochErr error
	onChange := func(peer *v1alpha1.Peer) bool {
		if epochErr = s.checkEpoch(peer, id); epochErr == nil {
			follower.OnAssignment(convert.DecodeAssignment(&peer.Status))
		}
		return epochErr == nil
	}
	err := s.persist(ctx, "Cannot watch this node's Peer; probing goes on", func() (bool, error) {
		err := watchObject(ctx, s.api, v1alpha1.PeerResource, s.node, &v1alpha1.PeerList{}, onChange)
		return epochErr != nil, err
	})
	return cmp.Or(epochErr, err)
}

// checkEpoch returns an error unless peer, which is nil if deleted, still holds this process's identity.
func (s *Store) checkEpoch(peer *v1alpha1.Peer, id wire.ID) error {
	publicKey := s.publicKey.Load()[:]
	switch {
	case peer == nil || membership.UID(peer.UID) != id.UID:
		return errDeleted
	case membership.Epoch(peer.Spec.EndpointEpoch) > id.Epoch:
		return prober.ErrSuperseded
	case !bytes.Equal(peer.Spec.PublicKey, publicKey),
		membership.Epoch(peer.Status.AcceptedEpoch) >= id.Epoch && !bytes.Equal(peer.Status.PublicKey, publicKey):
		return errIdentityStale
	}
	return nil
}

func (s *Store) followRound(ctx context.Context, onRound func(wire.Round)) {
	_ = s.persist(ctx, "Cannot watch the VerificationRound; probing goes on", func() (bool, error) { // it fails only when ctx ends
		return false, watchObject(ctx, s.api, v1alpha1.RoundResource, v1alpha1.RoundName, &v1alpha1.VerificationRoundList{}, func(round *v1alpha1.VerificationRound) bool {
			onRound(convert.DecodeRound(round))
			return true
		})
	})
}

type objectList interface {
	runtime.Object
	metav1.ListInterface
}

// watchObject passes each version of one object to onChange, and nil while it does not exist, for as long as that returns true.
func watchObject[Pointer runtime.Object](ctx context.Context, api rest.Interface, resource, name string, list objectList, onChange func(Pointer) bool) error {
	newRequest := func() *rest.Request {
		return api.Get().Resource(resource).Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String())
	}
	if err := newRequest().Timeout(requestTimeout).Do(ctx).Into(list); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	var none, initial Pointer
	if len(items) > 0 {
		initial = items[0].(Pointer)
	}
	if err != nil || !onChange(initial) {
		return err
	}
	changes, err := newRequest().Param("watch", "true").Param("resourceVersion", list.GetResourceVersion()).Watch(ctx)
	if err != nil {
		return err
	}
	defer changes.Stop()
	for event := range changes.ResultChan() {
		object, ok := event.Object.(Pointer)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		if event.Type == watch.Deleted {
			object = none
		}
		if !onChange(object) {
			break
		}
	}
	return nil
}
