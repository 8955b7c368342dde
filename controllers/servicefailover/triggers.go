package servicefailover

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

// nodeRecord exists for a node that is failing or may have withdrawn pods. No safety rule depends on
// it: it only spares the API server a list of the node's pods while nothing has changed.
type nodeRecord struct {
	// invalid is true if something has changed since the latest evaluation began.
	invalid     bool
	evaluated   withdrawal.Node
	evaluatedAt time.Time
}

func (c *Controller) invalidate(q queue, node string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes[node] = &nodeRecord{invalid: true}
	q.Add(ctrl.Request{Name: node})
}

func (c *Controller) invalidateTrackedNodes(q queue) {
	for name := range c.getTrackedNodes() {
		c.invalidate(q, name)
	}
}

func (c *Controller) getTrackedNodes() sets.Set[string] {
	c.mu.Lock()
	defer c.mu.Unlock()
	return sets.New(slices.Collect(maps.Keys(c.nodes))...)
}

// beginEvaluation reports whether the node's pods must be listed and evaluated now.
func (c *Controller) beginEvaluation(name string, node withdrawal.Node) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	record := c.nodes[name]
	if record == nil || !record.invalid && record.evaluated == node && c.clock.Since(record.evaluatedAt) < resyncInterval {
		return false
	}
	*record = nodeRecord{evaluated: node, evaluatedAt: c.clock.Now()}
	return true
}

// endEvaluation has a failed evaluation repeated, and stops tracking a node that needs nothing more.
func (c *Controller) endEvaluation(name string, node withdrawal.Node, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	record := c.nodes[name]
	record.invalid = record.invalid || err != nil
	if !record.invalid && !node.Failing {
		delete(c.nodes, name)
	}
}

func (c *Controller) onPeerChange(_ context.Context, previous, current *v1alpha1.Peer, q queue) {
	peer := cmp.Or(current, previous)
	switch {
	case isFailing(previous) != isFailing(current) || canServe(previous) != canServe(current) || isIsolated(previous) != isIsolated(current):
		c.invalidate(q, peer.Name)
		// The other failing nodes have gained or lost a fallback for their Services, or pods that a drain can count on.
		c.invalidateTrackedNodes(q)
	case c.getTrackedNodes().Has(peer.Name):
		q.Add(ctrl.Request{Name: peer.Name})
	case peer.Status.ServiceFailover != nil:
		c.invalidate(q, peer.Name)
	}
}

func (c *Controller) onNodeChange(_ context.Context, previous, current *corev1.Node, q queue) {
	if previous != nil && current != nil && isCordonedAndReady(previous) != isCordonedAndReady(current) {
		c.invalidateTrackedNodes(q) // a drain can need the pods of any isolated node
	}
}

func (c *Controller) onSliceChange(ctx context.Context, previous, current *discoveryv1.EndpointSlice, q queue) {
	slice, tracked := cmp.Or(current, previous), c.getTrackedNodes()
	affected := sets.New[string]()
	if len(tracked) > 0 {
		siblings, err := c.listSlices(ctx, byService, getServiceKey(slice).String())
		if err != nil {
			ctrl.Log.Error(err, "Listing the EndpointSlices of a Service", "service", getServiceKey(slice))
		}
		for _, s := range append(siblings, *cmp.Or(previous, current)) {
			affected.Insert(getNodeNames(&s)...)
		}
		affected = affected.Intersection(tracked)
	}
	// A deposed leader's last withdrawal can be stored after this leader has searched for withdrawn pods.
	if previous != nil && current != nil {
		affected.Insert(getNodesWithNewlyUnreadyPods(previous, current)...)
	}
	for name := range affected {
		c.invalidate(q, name)
	}
}

func getNodesWithNewlyUnreadyPods(previous, current *discoveryv1.EndpointSlice) (nodes []string) {
	wasReady := sets.New[types.UID]()
	for _, endpoint := range previous.Endpoints {
		if isEndpointReady(endpoint) {
			wasReady.Insert(getPodUID(endpoint))
		}
	}
	for _, endpoint := range current.Endpoints {
		terminating := ptr.Deref(endpoint.Conditions.Terminating, false)
		if !isEndpointReady(endpoint) && !terminating && endpoint.NodeName != nil && wasReady.Has(getPodUID(endpoint)) {
			nodes = append(nodes, *endpoint.NodeName)
		}
	}
	return nodes
}
