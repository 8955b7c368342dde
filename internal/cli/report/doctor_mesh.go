package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
)

func (g *Graph) checkLinks() []Finding {
	count := map[LinkState]int{}
	var faulty []string
	first := ""
	for _, l := range g.links {
		count[l.State]++
		// The links of a faulty peer are reported with that peer.
		if l.State.Faulty() && !isFaulty(g.peers[l.Observer]) && !isFaulty(g.peers[l.Target]) {
			faulty = append(faulty, fmt.Sprintf("%s -> %s (%s)", l.Observer, l.Target, l.State))
			first = cmp.Or(first, l.Target)
		}
	}
	switch voting := len(g.links) - count[Unknown]; {
	case len(g.links) == 0:
		return []Finding{ok("No peer has another to probe.")}
	case voting == 0:
		return []Finding{problem("None of the "+Count(len(g.links), "link")+" has a current report.", "Check that the probers run and can write to the API server.")}
	case count[Silent] == voting && len(faulty) > 1 && g.peers[first] != nil:
		return []Finding{problem("No probe is answered anywhere: the probe port is blocked, or the pod network is down on every node.", blockedAdvice(g.peers[first]))}
	case count[SmallOnly] == voting:
		return []Finding{problem("Only small packets pass, everywhere.", largeEverywhere.Text)}
	case len(faulty) > 0:
		return []Finding{problem("Impaired, with neither end at fault: "+list(faulty)+".", "See 'kubectl peers matrix', then 'kubectl peers why "+first+"'.")}
	}
	return []Finding{ok(fmt.Sprintf("Working: %d of %d.", count[Works], len(g.links)))}
}

func isFaulty(peer *v1alpha1.Peer) bool {
	return peer != nil && (demoted(peer) || health(peer) == Degraded)
}

// forgeries are the refusals that no restart or reassignment leads to.
var forgeries = []membership.Fault{
	membership.Malformed, membership.BadSignature, membership.BadProof, membership.FieldMismatch,
	membership.WrongPeer, membership.Invalid, membership.Conflict,
}

func (g *Graph) checkReports() []Finding {
	refused := map[string]bool{}
	for _, o := range g.snapshot.Observations {
		if slices.Contains(forgeries, membership.Fault(o.Status.Reason)) {
			refused[fmt.Sprintf("%s (%s)", o.Spec.Writer(), o.Status.Reason)] = true
		}
	}
	if len(refused) == 0 {
		return []Finding{ok("None is malformed or forged.")}
	}
	return []Finding{problem("Refused as malformed or forged, by writer: "+list(slices.Sorted(maps.Keys(refused)))+".",
		"They count for nothing, but an honest prober writes none. See 'kubectl get peerobservations.peerwatch.io', and inspect that machine.")}
}

func (g *Graph) checkPeers() []Finding {
	if len(g.names) == 0 {
		return []Finding{problem("There is no Peer.", "Each prober registers its own when it starts: see the findings above.")}
	}
	troubled := map[string][]string{}
	var held []string
	for _, name := range g.names {
		peer := g.peers[name]
		if o := peer.Spec.Override; o.InForce(g.snapshot.Now) {
			held = append(held, fmt.Sprintf("%s (%s, %q)", name, Direction(o), o.Reason))
			if o.Mode == v1alpha1.OutOfService {
				continue // an operator knows, and may have switched it off
			}
		}
		if trouble := peerTrouble(peer); trouble != "" {
			troubled[trouble] = append(troubled[trouble], name)
		}
	}
	var findings []Finding
	for _, trouble := range slices.Sorted(maps.Keys(troubled)) {
		names := troubled[trouble]
		findings = append(findings, problem(trouble+": "+list(names)+".", "Run 'kubectl peers why "+names[0]+"'."))
	}
	if len(held) > 0 {
		findings = append(findings, note("Held by an operator: "+list(held)+".", "'kubectl peers release NAME' ends a hold."))
	}
	ready := 0
	for _, peer := range g.peers {
		if health(peer) == Ready {
			ready++
		}
	}
	return orWell(findings, fmt.Sprintf("ACTIVE and ready: %d of %d.", ready, len(g.names)))
}

func peerTrouble(peer *v1alpha1.Peer) string {
	switch reason := peer.Status.GetReason(); {
	case peer.Status.State == "":
		return "Not evaluated"
	case reason != v1alpha1.ReasonProven && reason != v1alpha1.ReasonSolo:
		return fmt.Sprintf("%s (%s)", peer.Status.State, reason)
	case fails(peer, v1alpha1.ConditionBackendReady):
		return "Backend not ready (" + condition(peer, v1alpha1.ConditionBackendReady).Reason + ")"
	}
	return ""
}
