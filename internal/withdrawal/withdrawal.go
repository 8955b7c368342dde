// Package withdrawal decides which pods of a failed node leave their Services. It does no I/O and reads no clock.
package withdrawal

import (
	"slices"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// Explanations has, for each Reason, a clause that completes "The pod stays in its Services, because".
var Explanations = map[v1alpha1.Reason]string{
	v1alpha1.ReasonOptedOut:           "it has the label peerwatch.io/service-failover=false",
	v1alpha1.ReasonHeldInService:      "an operator holds the node in service",
	v1alpha1.ReasonHostNetworkProbes:  "the node still reports, and probes on the host network do not show that its pods are cut off",
	v1alpha1.ReasonHostNetworkPod:     "it uses the host network of a node that still reports",
	v1alpha1.ReasonLocalTrafficPolicy: "it serves the clients on its own node through a Service with internalTrafficPolicy: Local",
	v1alpha1.ReasonCalledByAPIServer:  "the API server on its node calls it as a webhook or an APIService",
	v1alpha1.ReasonLastEndpoint:       "one of its Services has no ready endpoint on a working node",
	v1alpha1.ReasonNeededByDrain:      "its disruption budget would otherwise block the drain of an isolated node that is cordoned",
	v1alpha1.ReasonObserveOnly:        "peerwatch is set to observe only",
	v1alpha1.ReasonStaleEvidence:      "the evidence against the node is not current",
	v1alpha1.ReasonTooManyPeersDown:   "most peers are down, so the fault is probably elsewhere",
}

// Node is all that the decision needs to know about a pod's node.
type Node struct {
	// Failing is true while there is evidence that the node's pods cannot be reached, and until the node has recovered.
	Failing bool
	// EvidenceCurrent is true while that evidence permits a new withdrawal.
	EvidenceCurrent bool
	// Reporting is true if the node still writes to the API server, and so has clients of its own.
	Reporting     bool
	RunsAPIServer bool

	HeldInService, BrakeEngaged, ObserveOnly, HostNetworkProbes bool
}

// Service is one of a pod's Services that follows readiness.
type Service struct {
	// HasOtherEndpoint is true if each of its ports has a ready endpoint on a node that answers its witnesses.
	HasOtherEndpoint   bool
	LocalTrafficPolicy bool
	CalledByAPIServer  bool
}

// Pod is a pod that is a ready endpoint, or that is withdrawn already.
type Pod struct {
	Withdrawn, HostNetwork, OptedOut bool
	// NeededByDrain is true if a disruption budget permits evictions from a cordoned, isolated node only while this pod is Ready.
	NeededByDrain bool
	Services      []Service
}

// Decide reports whether the pod must be out of its Services now. If not, the reason is empty unless a rule keeps it there.
func Decide(node Node, pod Pod) (withdraw bool, keptBecause v1alpha1.Reason) {
	anyService := func(matches func(Service) bool) bool { return slices.ContainsFunc(pod.Services, matches) }
	switch {
	case !node.Failing || len(pod.Services) == 0:
		return false, ""
	case pod.OptedOut:
		return false, v1alpha1.ReasonOptedOut
	case node.HeldInService:
		return false, v1alpha1.ReasonHeldInService
	case node.Reporting && node.HostNetworkProbes:
		return false, v1alpha1.ReasonHostNetworkProbes
	case node.Reporting && pod.HostNetwork:
		return false, v1alpha1.ReasonHostNetworkPod
	case node.Reporting && anyService(func(s Service) bool { return s.LocalTrafficPolicy }):
		return false, v1alpha1.ReasonLocalTrafficPolicy
	case node.Reporting && node.RunsAPIServer && anyService(func(s Service) bool { return s.CalledByAPIServer }):
		return false, v1alpha1.ReasonCalledByAPIServer
	// Restoring a pod on a node that does not report would serve no client.
	case (node.Reporting || !pod.Withdrawn) && anyService(func(s Service) bool { return !s.HasOtherEndpoint }):
		return false, v1alpha1.ReasonLastEndpoint
	case pod.NeededByDrain:
		return false, v1alpha1.ReasonNeededByDrain
	case node.ObserveOnly:
		return false, v1alpha1.ReasonObserveOnly
	case pod.Withdrawn: // the remaining rules block only new actions
		return true, ""
	case !node.EvidenceCurrent:
		return false, v1alpha1.ReasonStaleEvidence
	case node.BrakeEngaged:
		return false, v1alpha1.ReasonTooManyPeersDown
	}
	return true, ""
}
