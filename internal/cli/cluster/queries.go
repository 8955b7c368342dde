package cluster

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// How the chart names and labels what it installs.
const (
	LeaseName      = "peerwatch-manager"
	LabelName      = "app.kubernetes.io/name"
	LabelComponent = "app.kubernetes.io/component"
	LabelVersion   = "app.kubernetes.io/version"
	Manager        = "manager"
	Prober         = "prober"
)

const evictionReporter = "peerwatch.io/eviction"

var (
	ours    = client.MatchingLabels{LabelName: "peerwatch"}
	onPeers = fields.SelectorFromSet(fields.Set{"involvedObject.apiVersion": v1alpha1.GroupVersion.String(), "involvedObject.kind": "Peer"})
)

// listing appends the items of a list of type L to one field of the snapshot.
func listing[L any, List interface {
	*L
	client.ObjectList
}, Item runtime.Object](part Part, field func(*Snapshot) *[]Item, options ...client.ListOption) Query {
	return Query{part, func(ctx context.Context, c *Client) (func(*Snapshot), error) {
		list := List(new(L))
		if err := c.list(ctx, list, options...); err != nil {
			return nil, err
		}
		items, err := meta.ExtractList(list)
		return func(s *Snapshot) { *field(s) = append(*field(s), typed[Item](items)...) }, err
	}}
}

func typed[Item, From any](items []From) []Item {
	out := make([]Item, len(items))
	for i, item := range items {
		out[i] = any(item).(Item)
	}
	return out
}

// AllPeers reads every Peer.
func AllPeers() Query { return peers() }

// PeersNotActive reads the Peers that are SUSPECT, INACTIVE or not yet evaluated.
func PeersNotActive() Query {
	return peers(client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("status.state", string(v1alpha1.StateActive))})
}

func peers(options ...client.ListOption) Query {
	return listing[v1alpha1.PeerList](Peers, func(s *Snapshot) *[]*v1alpha1.Peer { return &s.Peers }, options...)
}

// OnePeer reads one Peer, or fails with why there is none.
func OnePeer(name string) Query {
	return Query{Peers, func(ctx context.Context, c *Client) (func(*Snapshot), error) {
		peer, err := c.Peer(ctx, name)
		return func(s *Snapshot) { s.Peers = append(s.Peers, peer) }, err
	}}
}

// AllObservations reads every PeerObservation.
func AllObservations() Query { return observations() }

// ObservationsOf reads what others say of a peer.
func ObservationsOf(name string) Query {
	return observations(client.MatchingFields{"spec.target": name})
}

// ObservationsBy reads what a peer says of others.
func ObservationsBy(name string) Query {
	return observations(client.MatchingFields{"spec.observer": name})
}

func observations(options ...client.ListOption) Query {
	return listing[v1alpha1.PeerObservationList](Observations,
		func(s *Snapshot) *[]*v1alpha1.PeerObservation { return &s.Observations }, options...)
}

// AllNodes reads every Node.
func AllNodes() Query { return nodes() }

// NodeNamed reads one Node, if it exists.
func NodeNamed(name string) Query { return nodes(named(name)) }

func nodes(options ...client.ListOption) Query {
	return listing[corev1.NodeList](Nodes, func(s *Snapshot) *[]*corev1.Node { return &s.Nodes }, options...)
}

// IsNode reports whether a Node has this name.
func (c *Client) IsNode(ctx context.Context, name string) (bool, error) {
	s, err := c.Read(ctx, NodeNamed(name))
	return len(s.Nodes) > 0, err
}

// OurPods reads the manager's and the probers' pods.
func OurPods() Query { return pods(ours) }

// ManagerPods reads the controller's pods.
func ManagerPods() Query { return pods(component(Manager)) }

// ProberOn reads the prober's pod on one Node.
func ProberOn(node string) Query { return pods(component(Prober), onNode(node)) }

func pods(options ...client.ListOption) Query {
	return listing[corev1.PodList](Pods, func(s *Snapshot) *[]*corev1.Pod { return &s.Pods }, options...)
}

// WorkloadsOn reads the pods on one Node that opt in to eviction.
func WorkloadsOn(node string) Query {
	return listing[corev1.PodList](Workloads, func(s *Snapshot) *[]*corev1.Pod { return &s.Workloads },
		client.MatchingLabels{v1alpha1.LabelEvict: "true"}, onNode(node))
}

// OurDaemonSets reads what places the probers.
func OurDaemonSets() Query {
	return listing[appsv1.DaemonSetList](DaemonSets, func(s *Snapshot) *[]*appsv1.DaemonSet { return &s.DaemonSets }, ours)
}

// OurControllerRevisions reads the template history of the probers.
func OurControllerRevisions() Query {
	return listing[appsv1.ControllerRevisionList](Revisions, func(s *Snapshot) *[]*appsv1.ControllerRevision { return &s.ControllerRevisions }, ours)
}

// OurReplicaSets reads the template history of the manager.
func OurReplicaSets() Query {
	return listing[appsv1.ReplicaSetList](Revisions, func(s *Snapshot) *[]*appsv1.ReplicaSet { return &s.ReplicaSets }, ours)
}

// LeaderLease reads the controller's Lease, in whichever namespace it is.
func LeaderLease() Query {
	return listing[coordinationv1.LeaseList](Leases, func(s *Snapshot) *[]*coordinationv1.Lease { return &s.Leases }, named(LeaseName))
}

// OurPolicies reads the admission policies that confine the probers and the controller.
func OurPolicies() Query {
	return listing[admissionv1.ValidatingAdmissionPolicyList](Policies,
		func(s *Snapshot) *[]*admissionv1.ValidatingAdmissionPolicy { return &s.Policies }, ours)
}

// OurBindings reads what puts those policies in force.
func OurBindings() Query {
	return listing[admissionv1.ValidatingAdmissionPolicyBindingList](Policies,
		func(s *Snapshot) *[]*admissionv1.ValidatingAdmissionPolicyBinding { return &s.Bindings }, ours)
}

// EventsOnPeer reads a Peer's own Events.
func EventsOnPeer(name string) Query {
	return events(client.MatchingFieldsSelector{Selector: fields.AndSelectors(onPeers, fields.OneTermEqualSelector("involvedObject.name", name))})
}

// Evictions reads what the controller said of pods. No selector names a pod's Node.
func Evictions() Query { return events(client.MatchingFields{"reportingComponent": evictionReporter}) }

func events(options ...client.ListOption) Query {
	return listing[corev1.EventList](Events, func(s *Snapshot) *[]*corev1.Event { return &s.Events }, options...)
}

// Mesh is all that the table and the matrix show.
func Mesh() []Query {
	return []Query{AllPeers(), AllObservations(), AllNodes(), LeaderLease(), ManagerPods()}
}

// About is all that explains one peer. None of it grows with a healthy cluster.
func About(name string) []Query {
	return []Query{
		OnePeer(name), PeersNotActive(), ObservationsOf(name), ObservationsBy(name), NodeNamed(name),
		LeaderLease(), ManagerPods(), ProberOn(name), WorkloadsOn(name), EventsOnPeer(name), Evictions(),
	}
}

func named(name string) client.ListOption  { return client.MatchingFields{metav1.ObjectNameField: name} }
func onNode(name string) client.ListOption { return client.MatchingFields{"spec.nodeName": name} }

func component(name string) client.ListOption {
	return client.MatchingLabels{LabelName: ours[LabelName], LabelComponent: name}
}
