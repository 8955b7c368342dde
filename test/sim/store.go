package sim

import (
	"fmt"
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/evaluation/adapter"
	"github.com/peerwatch/peerwatch/internal/convert"
)

// store holds the API objects by name. A stored object is never modified: each write replaces it.
type store struct {
	peers        map[string]*v1alpha1.Peer
	observations map[string]*v1alpha1.PeerObservation
	rounds       map[string]*v1alpha1.VerificationRound
	nodes        map[string]*corev1.Node
	leases       map[string]*coordinationv1.Lease
	// pods holds each node's prober pod under the node's name.
	pods     map[string]*corev1.Pod
	revision int
}

func newStore() store {
	return store{
		peers: map[string]*v1alpha1.Peer{}, observations: map[string]*v1alpha1.PeerObservation{}, rounds: map[string]*v1alpha1.VerificationRound{},
		nodes: map[string]*corev1.Node{}, leases: map[string]*coordinationv1.Lease{}, pods: map[string]*corev1.Pod{},
	}
}

func (s *store) setVersion(object adapter.Object) {
	s.revision++
	object.SetResourceVersion(strconv.Itoa(s.revision))
	if object.GetUID() == "" {
		object.SetUID(types.UID(fmt.Sprint("uid-", s.revision)))
	}
}

// put stores an object and notifies the controller's watch.
func put[T adapter.Object](a *API, objects map[string]T, object T, getWatch func(*controller) syncer) {
	a.setVersion(object)
	objects[object.GetName()] = object
	a.notifyController(func(c *controller) { getWatch(c).sync(object.GetName()) })
}

func remove[T adapter.Object](a *API, objects map[string]T, name string, getWatch func(*controller) syncer) {
	delete(objects, name)
	a.notifyController(func(c *controller) { getWatch(c).sync(name) })
}

func getPeerWatch(c *controller) syncer        { return c.peerWatch }
func getObservationWatch(c *controller) syncer { return c.observationWatch }
func getRoundWatch(c *controller) syncer       { return c.roundWatch }
func getNodeWatch(c *controller) syncer        { return c.nodeWatch }
func getLeaseWatch(c *controller) syncer       { return c.leaseWatch }
func getPodWatch(c *controller) syncer         { return c.podWatch }

// updatePeerSpec creates the Peer if there is none.
func (a *API) updatePeerSpec(n *Node, change func(*v1alpha1.PeerSpec)) *v1alpha1.Peer {
	peer := &v1alpha1.Peer{Name: string(n.Name)}
	if stored := a.peers[peer.Name]; stored != nil {
		*peer = *stored
	}
	change(&peer.Spec)
	peer.Generation++
	put(a, a.peers, peer, getPeerWatch)
	return peer
}

// DeletePeer deletes a node's Peer, as an operator might, and the observations that it owns.
func (n *Node) DeletePeer() {
	a := &n.world.API
	remove(a, a.peers, string(n.Name), getPeerWatch)
	n.clearStatus()
	for _, name := range getSortedNames(a.observations) {
		if a.observations[name].Spec.Writer() == v1alpha1.PeerName(n.Name) {
			remove(a, a.observations, name, getObservationWatch)
		}
	}
	a.notifyProber(n)
}

// getCurrent returns the stored object of the same kind and name, or nil.
func (a *API) getCurrent(object adapter.Object) adapter.Object {
	switch object.(type) {
	case *v1alpha1.Peer:
		return findObject(a.peers, object.GetName())
	case *v1alpha1.PeerObservation:
		return findObject(a.observations, object.GetName())
	}
	return findObject(a.rounds, object.GetName())
}

func findObject[T adapter.Object](objects map[string]T, name string) adapter.Object {
	if object, exists := objects[name]; exists {
		return object
	}
	return nil
}

// applyWrite performs one of the controller's writes, if its resourceVersion is current.
func (a *API) applyWrite(write adapter.Write) adapter.Outcome {
	current := a.getCurrent(write.Object)
	if (current == nil) != (write.Verb == adapter.Create) || current != nil && current.GetResourceVersion() != write.Object.GetResourceVersion() {
		return adapter.Outcome{Conflict: true}
	}
	switch object := write.Object.DeepCopyObject().(type) {
	case *v1alpha1.Peer:
		a.Writes.PeerStatuses++
		put(a, a.peers, object, getPeerWatch)
		n := a.world.findNode(object.Name)
		n.setStatus(object)
		a.notifyProber(n)
	case *v1alpha1.PeerObservation:
		a.Writes.ObservationStatuses++
		if write.Verb == adapter.Delete {
			remove(a, a.observations, object.Name, getObservationWatch)
		} else {
			put(a, a.observations, object, getObservationWatch)
		}
	case *v1alpha1.VerificationRound:
		a.Writes.Rounds++
		put(a, a.rounds, object, getRoundWatch)
		a.world.setRound(convert.DecodeRound(object))
	}
	return adapter.Outcome{Stored: true, Current: a.getCurrent(write.Object)}
}
