package report

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

func podsCommand(component string) string {
	return fmt.Sprintf("'kubectl get pods -A -o wide -l %s=peerwatch,%s=%s'", cluster.LabelName, cluster.LabelComponent, component)
}

func (g *Graph) checkController() []Finding {
	c := g.controller
	if c.State != Live {
		seen := "there is no Lease " + cluster.LeaseName
		if c.Namespace != "" {
			seen = fmt.Sprintf("the Lease %s/%s was last written %s ago", c.Namespace, cluster.LeaseName, Age(g.since(c.Renewed)))
		}
		return []Finding{problem("No controller is live: "+seen+". Verdicts, labels and taints are frozen.",
			"Find its pods with "+podsCommand(cluster.Manager)+", and read their events and logs. If peerwatch was removed, 'kubectl peers cleanup' clears the Nodes.")}
	}
	findings := []Finding{ok(fmt.Sprintf("%s leads, in the namespace %s.", c.Leader, c.Namespace))}
	if c.ObserveOnly {
		findings = append(findings, note("It is set to observe only: no Node is labelled or tainted, and no pod is withdrawn or evicted.", ""))
	}
	if pods := len(podsOf(g.snapshot, cluster.Manager)); c.Ready < pods {
		findings = append(findings, note(fmt.Sprintf("%d of its %s are ready, so there may be none to take over.", c.Ready, Count(pods, "pod")),
			"See "+podsCommand(cluster.Manager)+"."))
	}
	return findings
}

func (g *Graph) checkNodes() []Finding {
	placed := map[string]bool{}
	for _, pod := range podsOf(g.snapshot, cluster.Prober) {
		placed[pod.Spec.NodeName] = true
	}
	// If every DaemonSet has all the pods it wants, a Node without one was left out on purpose.
	sets := g.snapshot.DaemonSets
	deliberate := len(sets) > 0 && len(placed) > 0 && !slices.ContainsFunc(sets, func(d *appsv1.DaemonSet) bool {
		return d.Status.CurrentNumberScheduled < d.Status.DesiredNumberScheduled
	})
	var unregistered, unplaced []string
	for _, node := range g.snapshot.Nodes {
		switch peer := g.peers[node.Name]; {
		case peer != nil && peer.Spec.External == nil:
		case placed[node.Name]:
			unregistered = append(unregistered, node.Name)
		default:
			unplaced = append(unplaced, node.Name)
		}
	}
	var findings []Finding
	if len(unregistered) > 0 {
		findings = append(findings, problem("A prober pod but no Peer: "+list(unregistered)+".",
			"The prober has not registered. Its log says why; "+podsCommand(cluster.Prober)+" finds the pod."))
	}
	switch {
	case len(unplaced) == 0:
	case deliberate:
		findings = append(findings, note("Left out by the DaemonSet's node selector or affinity, and so not watched: "+list(unplaced)+".", ""))
	default:
		findings = append(findings, problem("No prober pod and no Peer: "+list(unplaced)+".",
			"'kubectl describe daemonset -A -l "+cluster.LabelName+"=peerwatch' shows why the pods are not created."))
	}
	return orWell(findings, fmt.Sprintf("Nodes with a Peer: %d of %d.", len(g.nodes)-len(unplaced), len(g.nodes)))
}

func (g *Graph) checkProbers() []Finding {
	pods := podsOf(g.snapshot, cluster.Prober)
	if len(pods) == 0 {
		return []Finding{problem("There is no prober pod.", "Install the Helm chart. If it is installed, read the events of its DaemonSet.")}
	}
	// The peers check reports a node that is down. Its pod cannot run, so it is not a second problem.
	pods = podsOf(g.excludeDownNodes(), cluster.Prober)
	var down []string
	remedy := ""
	for _, pod := range pods {
		if trouble := podTrouble(pod); trouble != "" {
			down = append(down, fmt.Sprintf("%s (%s)", cmp.Or(pod.Spec.NodeName, pod.Name), trouble))
			remedy = cmp.Or(remedy, fmt.Sprintf("Start with 'kubectl -n %s describe pod %s' and that pod's logs.", pod.Namespace, pod.Name))
		}
	}
	if len(down) > 0 {
		return []Finding{problem(fmt.Sprintf("Down, %d of %d: %s.", len(down), len(pods), list(down)), remedy)}
	}
	return []Finding{ok(fmt.Sprintf("Running and ready on live nodes: %d of %d.", len(pods), len(pods)))}
}

func (g *Graph) checkPolicy() []Finding {
	const remedy = "Upgrade the Helm release with its admission policy on, which is the default."
	var findings []Finding
	for _, expected := range []struct{ name, risk string }{
		{"peerwatch-prober", " One node's prober could overwrite another's Peer and reports."},
		{"peerwatch-manager", " The controller could write the status of any pod."},
		{"peerwatch-withdrawal", " The kubelet of an isolated node would put its pods back into their Services every 10 s."},
	} {
		switch {
		case !slices.ContainsFunc(g.snapshot.Policies, func(p *admissionv1.ValidatingAdmissionPolicy) bool { return p.Name == expected.name }):
			findings = append(findings, problem("The ValidatingAdmissionPolicy "+expected.name+" is missing."+expected.risk, remedy))
		case !slices.ContainsFunc(g.snapshot.Bindings, func(b *admissionv1.ValidatingAdmissionPolicyBinding) bool {
			return b.Spec.PolicyName == expected.name && slices.Contains(b.Spec.ValidationActions, admissionv1.Deny)
		}):
			findings = append(findings, problem("No binding enforces the policy "+expected.name+" with the action Deny."+expected.risk, remedy))
		}
	}
	return orWell(findings, "Each prober is confined to its own node's objects.")
}
