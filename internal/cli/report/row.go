package report

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

// Health is the state and the Ready condition in one word, which picks a colour and a shape.
type Health string

// The healths.
const (
	Ready    Health = "ready"
	Unproven Health = "unproven"
	Held     Health = "held"
	Degraded Health = "degraded"
	Suspect  Health = "suspect"
	Inactive Health = "inactive"
)

// Row is one peer in a line.
type Row struct {
	Name       string             `json:"name"`
	State      v1alpha1.PeerState `json:"state,omitempty"`
	Health     Health             `json:"health"`
	Ready      bool               `json:"ready"`
	Confidence v1alpha1.Decimal   `json:"confidence,omitempty"`
	Witnesses  string             `json:"witnesses,omitempty"`
	Reason     string             `json:"reason,omitempty"`
	// LinkFault is the reason of LinksHealthy on an ACTIVE peer, while that is False.
	LinkFault string `json:"linkFault,omitempty"`
	// RTTMicros and LossPercent are medians over the witnesses that get direct answers.
	RTTMicros   *int64 `json:"rttMicros,omitempty"`
	LossPercent *int32 `json:"lossPercent,omitempty"`
	// EvidenceAgeSeconds is the age of the newest report that votes.
	EvidenceAgeSeconds *int64 `json:"evidenceAgeSeconds,omitempty"`
	Backend            string `json:"backend,omitempty"`
	BackendFault       bool   `json:"backendFault,omitempty"`
	Capabilities       string `json:"capabilities,omitempty"`
	// Action is what the Node shows, which may lag the verdict.
	Action   string `json:"action"`
	Epoch    int64  `json:"epoch,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
	External bool   `json:"external,omitempty"`
}

// Table is every peer's row.
type Table struct {
	Peers    []Row    `json:"peers"`
	Warnings []string `json:"warnings,omitempty"`
}

// Table lists the peers by name.
func (g *Graph) Table() Table {
	t := Table{Peers: make([]Row, len(g.names)), Warnings: g.Warnings()}
	for i, name := range g.names {
		t.Peers[i] = g.row(g.peers[name])
	}
	return t
}

func (g *Graph) row(peer *v1alpha1.Peer) Row {
	s := &peer.Status
	r := Row{
		Name: peer.Name, State: s.State, Health: health(peer), Ready: condition(peer, v1alpha1.ConditionReady).Status == metav1.ConditionTrue,
		Confidence: s.Confidence, Witnesses: s.Tally, Reason: s.Reason, Action: g.action(peer),
		Epoch: s.AcceptedEpoch, Endpoint: s.Endpoint, External: peer.Spec.External != nil,
		BackendFault: fails(peer, v1alpha1.ConditionBackendReady),
	}
	if !demoted(peer) && fails(peer, v1alpha1.ConditionLinksHealthy) {
		r.LinkFault = condition(peer, v1alpha1.ConditionLinksHealthy).Reason
	}
	if s.Backend != nil {
		r.Backend, r.Capabilities = backendWord(peer), s.Backend.Summary
	}
	var rtts, ages []int64
	var losses []int32
	for _, l := range g.to[peer.Name] {
		if l.State != Unknown {
			ages = append(ages, *l.AgeSeconds)
		}
		if l.State.Answers() {
			rtts, losses = append(rtts, *l.RTTMicros), append(losses, *l.LossPercent)
		}
	}
	r.RTTMicros, r.LossPercent = median(rtts), median(losses)
	if len(ages) > 0 {
		r.EvidenceAgeSeconds = new(slices.Min(ages))
	}
	return r
}

func health(peer *v1alpha1.Peer) Health {
	ready := condition(peer, v1alpha1.ConditionReady)
	switch {
	case peer.Status.State == v1alpha1.StateInactive:
		return Inactive
	case peer.Status.State == v1alpha1.StateSuspect:
		return Suspect
	case ready.Reason == v1alpha1.ReasonHeldOutOfService:
		return Held
	case condition(peer, v1alpha1.ConditionDegraded).Status == metav1.ConditionTrue:
		return Degraded
	case ready.Status == metav1.ConditionTrue:
		return Ready
	}
	return Unproven
}

// backendWord follows the condition, because a dead peer's last word was Ready and a Node check can overrule a live one's.
func backendWord(peer *v1alpha1.Peer) string {
	own, c := membership.BackendState(peer.Status.Backend.State), condition(peer, v1alpha1.ConditionBackendReady)
	switch {
	case c.Status == metav1.ConditionTrue:
		return string(membership.BackendReady)
	case c.Status == metav1.ConditionFalse:
		return strings.TrimPrefix(c.Reason, "Backend")
	case demoted(peer) && own != membership.BackendNone:
		return string(membership.BackendUnknown)
	}
	return string(own)
}

func (g *Graph) action(peer *v1alpha1.Peer) string {
	node := g.nodes[peer.Name]
	switch {
	case peer.Spec.External != nil:
		return "external"
	case g.snapshot.Gaps[cluster.Nodes] != nil:
		return "unknown"
	case node == nil:
		return "no Node"
	}
	switch has := nodestate.GetCurrent(node); {
	case has.Taint != nil:
		return strings.TrimPrefix(has.Taint.ToString(), v1alpha1.GroupVersion.Group+"/")
	case g.controller.ObserveOnly:
		return "observe-only"
	case condition(peer, v1alpha1.ConditionReady).Reason == v1alpha1.ReasonHeldInService:
		return "held in service"
	case has.Labels[v1alpha1.LabelReady] == "false":
		return "ready=false"
	case hasProberFault(peer):
		return "none (prober fault)"
	}
	return "none"
}

// median takes the higher of two middle values, so that two witnesses do not hide a fault.
func median[T cmp.Ordered](values []T) *T {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return &values[len(values)/2]
}
