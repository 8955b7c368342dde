package report

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

// healthLabels change or disappear when a node or its backend fails.
var healthLabels = []string{v1alpha1.LabelReady, v1alpha1.LabelState, v1alpha1.LabelBackendReady, v1alpha1.LabelBackendAvailable}

// checkWorkloads names every workload that requires a health label. It checks the kinds that could be listed, even if others could not.
func (g *Graph) checkWorkloads() []Finding {
	var unsafe []string
	for _, template := range g.snapshot.PodTemplates {
		if required := findRequiredHealthLabels(template.Spec); len(required) > 0 {
			unsafe = append(unsafe, fmt.Sprintf("%s %s/%s (%s)", template.Kind, template.Namespace, template.Name, strings.Join(required, ", ")))
		}
	}
	var findings []Finding
	if len(unsafe) > 0 {
		findings = append(findings, problem(
			"These require a health label, so their running pods are ended if a kubelet restarts while the label differs, and a DaemonSet's at once: "+strings.Join(unsafe, "; ")+".",
			"Remove the label from the nodeSelector or required node affinity. The taints keep new pods off unreachable nodes. To require a working backend, use a topology spread constraint with the topologyKey "+v1alpha1.LabelBackendAvailable+" (docs/scheduling.md)."))
	}
	if err := g.snapshot.Gaps[cluster.PodTemplates]; err != nil {
		findings = append(findings, problem("Not fully checked: "+err.Error(),
			"Run this as a user who may list Deployments, StatefulSets, DaemonSets, Jobs, CronJobs and pods in every namespace."))
	}
	return orWell(findings, "None requires a health label in a nodeSelector or a required node affinity.")
}

func findRequiredHealthLabels(spec *corev1.PodSpec) []string {
	var terms []corev1.NodeSelectorTerm
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		terms = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return slices.DeleteFunc(slices.Clone(healthLabels), func(label string) bool {
		_, inSelector := spec.NodeSelector[label]
		inAffinity := slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
			return slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == label })
		})
		return !inSelector && !inAffinity
	})
}
