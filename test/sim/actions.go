package sim

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/brake"
	"github.com/peerwatch/peerwatch/controllers/eviction"
	"github.com/peerwatch/peerwatch/controllers/servicefailover"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

// actionState is what the product's action rules have done to a node. Each node has one Service
// pod with another endpoint elsewhere, and one pod that opts in to eviction with evict-after: 0s.
type actionState struct {
	tainted, withdrawn bool
	// evicted lasts until the node is next ACTIVE.
	evicted bool
}

// releasedBrake never blocks, so that the invariants must hold on the evidence alone.
var releasedBrake = brake.State{Synced: true}

// Status returns the stored status of the node's Peer.
func (n *Node) Status() evaluator.Status { return n.status }

func (n *Node) clearStatus() {
	n.status = evaluator.Status{}
	n.actionState = actionState{}
}

func (n *Node) setStatus(peer *v1alpha1.Peer) {
	previous := n.status
	n.status = convert.DecodeStatus(&peer.Status)
	if n.external {
		return
	}
	n.checkStatusChange(previous, n.status)
	n.evicted = n.evicted && peer.Status.IsDemoted()

	taint := nodestate.GetDesired(&peer.Status, &corev1.Node{}).Taint
	tainted := taint != nil && taint.Key == v1alpha1.TaintUnreachable
	if tainted != n.tainted {
		n.world.API.Writes.Taints++
	}
	if tainted && !n.tainted {
		n.checkAction("was tainted")
	}
	n.tainted = tainted
}

// applyActions runs the withdrawal and eviction rules on each node.
func (c *controller) applyActions() {
	w := c.world
	for _, n := range w.Nodes {
		if w.API.down || !n.tainted && !n.withdrawn && n.GetPhase() != ProberFault {
			continue
		}
		now, peer := w.getTime(), w.API.peers[string(n.Name)]
		evidence := c.view.GetEvidence(now, n.Name)
		node := servicefailover.Options{Enabled: true}.DescribeNode(now, peer, &corev1.Node{}, evidence, releasedBrake)
		services := []withdrawal.Service{{HasOtherEndpoint: true}}
		n.withdrawn, _ = withdrawal.Decide(node, withdrawal.Pod{Withdrawn: n.withdrawn, Services: services})
		// A pod that is scheduled there at any later time must be safe too.
		mayWithdraw, _ := withdrawal.Decide(node, withdrawal.Pod{Services: services})
		mayEvict := eviction.CheckDue(peer, new(time.Duration(0)), evidence) == nil && eviction.Options{}.CheckSafe(now, peer, evidence, releasedBrake) == nil
		n.evicted = n.evicted || mayEvict
		if (mayWithdraw || mayEvict) && n.byzantine == nil {
			w.recordHistory()
			n.checkAction("had its pods withdrawn or evicted")
		}
	}
}
