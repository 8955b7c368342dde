// Package report puts what the controller decided into words and rows, for the
// terminal and the page alike. It does no I/O and reaches no verdict of its own.
package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

// Graph is a snapshot with one link for each directed pair.
type Graph struct {
	snapshot *cluster.Snapshot
	// names, and the links in each list, are in natural order.
	names      []string
	peers      map[string]*v1alpha1.Peer
	nodes      map[string]*corev1.Node
	links      []Link
	to, from   map[string][]Link
	controller Controller
}

type pair struct{ observer, target string }

// New indexes a snapshot.
func New(s *cluster.Snapshot) *Graph {
	g := &Graph{
		snapshot: s, peers: map[string]*v1alpha1.Peer{}, nodes: map[string]*corev1.Node{},
		to: map[string][]Link{}, from: map[string][]Link{}, controller: ControllerOf(s),
	}
	for _, node := range s.Nodes {
		g.nodes[node.Name] = node
	}
	// The assignments say which links exist. A report on any other pair is about to be deleted.
	latest := map[pair]*v1alpha1.PeerObservation{}
	for _, peer := range s.Peers {
		g.peers[peer.Name] = peer
		for _, witness := range peer.Status.Witnesses {
			latest[pair{witness.Name, peer.Name}] = nil
		}
		for _, target := range peer.Status.Targets {
			latest[pair{peer.Name, target.Name}] = nil
		}
	}
	for _, o := range s.Observations {
		p := pair{string(o.Spec.Observer), string(o.Spec.Target)}
		if rival, assigned := latest[p]; assigned && (rival == nil || outranks(o, rival)) {
			latest[p] = o
		}
	}
	g.names = slices.SortedFunc(maps.Keys(g.peers), compareNames)
	for _, p := range slices.SortedFunc(maps.Keys(latest), func(a, b pair) int {
		return cmp.Or(compareNames(a.target, b.target), compareNames(a.observer, b.observer))
	}) {
		link := g.link(p, latest[p])
		g.links, g.to[p.target], g.from[p.observer] = append(g.links, link), append(g.to[p.target], link), append(g.from[p.observer], link)
	}
	return g
}

// outranks prefers the newer report, but a forged sequence number must not hide a verified one.
func outranks(a, b *v1alpha1.PeerObservation) bool {
	if verified(a) != verified(b) {
		return verified(a)
	}
	return cmp.Or(cmp.Compare(a.Spec.ObserverEpoch, b.Spec.ObserverEpoch), cmp.Compare(a.Spec.Sequence, b.Spec.Sequence),
		strings.Compare(a.Spec.Nonce, b.Spec.Nonce), strings.Compare(b.Name, a.Name)) > 0
}

func verified(o *v1alpha1.PeerObservation) bool {
	return o.Status.Accepted != nil && *o.Status.Accepted
}

// Names lists the peers.
func (g *Graph) Names() []string { return g.names }

// Warnings says what the reader must know before believing the rest.
func (g *Graph) Warnings() []string {
	var warnings []string
	if g.controller.State == Dead && len(g.names) > 0 {
		warnings = append(warnings, "No controller is running, so verdicts, labels and taints are frozen as they last were. Run 'kubectl peers doctor'.")
	}
	return append(warnings, g.gaps()...)
}

// gaps gives each cause once: a lost connection fails every part alike.
func (g *Graph) gaps() []string {
	parts := map[string][]string{}
	for _, part := range slices.Sorted(maps.Keys(g.snapshot.Gaps)) {
		cause := g.snapshot.Gaps[part].Error()
		parts[cause] = append(parts[cause], string(part))
	}
	var gaps []string
	for _, cause := range slices.Sorted(maps.Keys(parts)) {
		gaps = append(gaps, "Could not read "+list(parts[cause])+": "+cause)
	}
	return gaps
}

// condition returns an empty one for a peer that has not been evaluated.
func condition(peer *v1alpha1.Peer, kind string) metav1.Condition {
	if c := meta.FindStatusCondition(peer.Status.Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{Status: metav1.ConditionUnknown}
}

func fails(peer *v1alpha1.Peer, kind string) bool {
	return condition(peer, kind).Status == metav1.ConditionFalse
}

func hasProberFault(peer *v1alpha1.Peer) bool {
	return demoted(peer) && peer.Status.GetReason().IsProberFault()
}

func demoted(peer *v1alpha1.Peer) bool {
	return peer != nil && peer.Status.IsDemoted()
}
