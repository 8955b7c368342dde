package adapter

import (
	"bytes"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// OnPeerUpdate handles a stored Peer.
func (a *Adapter) OnPeerUpdate(now time.Time, peer *v1alpha1.Peer, initial bool) {
	if known := a.peers[peer.Name]; known == nil || isNewer(peer, known) {
		a.setPeer(now, peer, initial)
	}
}

// OnPeerDelete handles a deleted Peer.
func (a *Adapter) OnPeerDelete(now time.Time, peer *v1alpha1.Peer) {
	if known := a.peers[peer.Name]; known != nil && known.UID == peer.UID {
		delete(a.peers, peer.Name)
		delete(a.overrideExpiries, peer.Name)
		a.evaluator.Handle(now, evaluator.PeerDeleted{Name: membership.Name(peer.Name)})
	}
}

func (a *Adapter) setPeer(now time.Time, peer *v1alpha1.Peer, initial bool) {
	name, previous := membership.Name(peer.Name), &v1alpha1.Peer{}
	if known := a.peers[peer.Name]; known != nil && known.UID == peer.UID {
		previous = known
	}
	a.peers[peer.Name] = peer
	status := convert.DecodeStatus(&peer.Status)
	a.evaluator.Handle(now, evaluator.PeerStored{Name: name, UID: membership.UID(peer.UID), Status: status})
	if previous.UID == "" {
		a.sendNode(now, peer.Name)
	}
	if peer.Generation != previous.Generation {
		a.readSpec(now, name, previous.Spec, peer.Spec, initial)
	}
	a.compareOwnConditions(now, peer, &status)
	delete(a.overrideExpiries, peer.Name)
	if override := peer.Spec.Override; override.InForce(now) && override.ExpiresAt != nil {
		a.overrideExpiries[peer.Name] = override.ExpiresAt.Time
	}
}

func (a *Adapter) readSpec(now time.Time, name membership.Name, previous, spec v1alpha1.PeerSpec, initial bool) {
	if external := spec.External; external != nil {
		a.evaluator.Handle(now, evaluator.ExternalEnrolled{Name: name, Key: wire.PublicKey(external.PublicKey), Seeds: wire.NewSeeds(external.Seeds)})
		return
	}
	if !equality.Semantic.DeepEqual(getAnnouncedFields(previous), getAnnouncedFields(spec)) {
		a.countResult(a.evaluator.Handle(now, evaluator.AnnouncementStored{Name: name, Signed: spec.Announcement, Rejection: convert.CheckAnnouncement(spec)}))
	}
	if len(spec.Heartbeat) > 0 && !bytes.Equal(spec.Heartbeat, previous.Heartbeat) {
		// An initial heartbeat may be left from the epoch before, which is no fault of its writer.
		if result := a.evaluator.Handle(now, evaluator.HeartbeatStored{Name: name, Signed: spec.Heartbeat, Restored: initial}); !initial {
			a.countResult(result)
		}
	}
}

func getAnnouncedFields(spec v1alpha1.PeerSpec) v1alpha1.PeerSpec {
	spec.Heartbeat, spec.Override = nil, nil
	return spec
}

// checkOwnConditions asks for a write if Ready or BackendReady is out of date. They also depend on the override and the Node, which the evaluator does not read.
func (a *Adapter) checkOwnConditions(now time.Time, name string) {
	if peer := a.peers[name]; peer != nil {
		a.compareOwnConditions(now, peer, new(convert.DecodeStatus(&peer.Status)))
	}
}

func (a *Adapter) compareOwnConditions(now time.Time, peer *v1alpha1.Peer, status *evaluator.Status) {
	for _, expected := range []metav1.Condition{newReadyCondition(now, peer.Spec.Override, status), a.options.NodeChecks.newBackendCondition(a.getNode(peer), status)} {
		stored := meta.FindStatusCondition(peer.Status.Conditions, expected.Type)
		if stored == nil || stored.Status != expected.Status || stored.Reason != expected.Reason || stored.Message != expected.Message {
			a.evaluator.Handle(now, evaluator.StatusInvalidated{Name: membership.Name(peer.Name)})
		}
	}
}

func (a *Adapter) expireOverrides(now time.Time) {
	for name, expiry := range a.overrideExpiries {
		if !now.Before(expiry) {
			delete(a.overrideExpiries, name)
			a.checkOwnConditions(now, name)
		}
	}
}

func (a *Adapter) newStatusWrite(now, apiTime time.Time, source *evaluator.StatusWrite) (_ Write, needed bool) {
	stored := a.peers[string(source.Name)]
	updated := *stored
	updated.Status = convert.EncodeStatus(&source.Status, convert.StatusContext{
		Previous: &stored.Status, APITime: apiTime, DeadHold: a.options.Hysteresis.DeadHold,
		Ready:        newReadyCondition(now, stored.Spec.Override, &source.Status),
		BackendReady: a.options.NodeChecks.newBackendCondition(a.getNode(stored), &source.Status),
	})
	return Write{Verb: UpdateStatus, Object: &updated, PreviousStatus: &stored.Status, source: source}, !equality.Semantic.DeepEqual(stored.Status, updated.Status)
}

func newReadyCondition(now time.Time, override *v1alpha1.Override, status *evaluator.Status) metav1.Condition {
	switch {
	case !override.InForce(now):
		return convert.NewCondition(v1alpha1.ConditionReady, status.IsReady(), status.Finding)
	case override.Mode == v1alpha1.InService:
		return convert.NewCondition(v1alpha1.ConditionReady, true, evaluator.Finding{Reason: v1alpha1.ReasonHeldInService, Message: override.Reason})
	}
	return convert.NewCondition(v1alpha1.ConditionReady, false, evaluator.Finding{Reason: v1alpha1.ReasonHeldOutOfService, Message: override.Reason})
}

func (a *Adapter) finishStatusWrite(now time.Time, written *v1alpha1.Peer, outcome Outcome) {
	known := a.peers[written.Name]
	current, exists := outcome.Current.(*v1alpha1.Peer)
	switch {
	case known == nil || known.UID != written.UID:
	case outcome.Stored:
		// The resourceVersion guard shows that only the status has changed, and the evaluator has that from Advance.
		if isNewer(current, known) {
			a.peers[written.Name] = current
			a.checkOwnConditions(now, written.Name) // the Node or the override may have changed while the write was in flight
		}
	case !outcome.Conflict || known.ResourceVersion != written.ResourceVersion:
	case exists: // even if it is older, as after a datastore restore
		a.setPeer(now, current, false)
	default:
		a.OnPeerDelete(now, written)
	}
}
