package report

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

// nodeNotes tells what the Node has, which is what the scheduler goes by.
func (g *Graph) nodeNotes(peer *v1alpha1.Peer) []string {
	node := g.nodes[peer.Name]
	switch {
	case peer.Spec.External != nil:
		return []string{"It is outside the cluster, and has no Node to act on."}
	case g.snapshot.Gaps[cluster.Nodes] != nil:
		return nil
	case node == nil:
		return []string{"Its Node is gone, so the controller will delete this Peer."}
	}
	has, due := nodestate.GetCurrent(node), nodestate.GetDesired(&peer.Status, node)
	lines := []string{taintNote(has.Taint)}
	if len(has.Labels) > 0 {
		lines = append(lines, "Labels: "+strings.ReplaceAll(labels.Set(has.Labels).String(), ",", ", ")+".")
	}
	if has.Labels[v1alpha1.LabelReady] != "true" {
		lines = append(lines, "Pods that select "+v1alpha1.LabelReady+"=true are not placed here.")
	}
	if has.Labels[v1alpha1.LabelBackendAvailable] == "" {
		lines = append(lines, "Pods that need the label "+v1alpha1.LabelBackendAvailable+" are not placed here.")
	}
	switch {
	case g.controller.ObserveOnly && due.Taint != nil:
		lines = append(lines, "Held back: peerwatch is set to observe only. It would have set the taint "+due.Taint.ToString()+".")
	case g.controller.ObserveOnly:
		lines = append(lines, "peerwatch is set to observe only, and changes no Node.")
	case taintNote(due.Taint) != lines[0] || !labels.Equals(due.Labels, has.Labels):
		lines = append(lines, "The Node does not yet match the verdict. If that lasts, run 'kubectl peers doctor'.")
	case hasProberFault(peer) && due.Taint == nil:
		lines = append(lines, "A prober fault sets no taint, and leaves the ready and backend labels as they were.")
	case demoted(peer) && due.Taint == nil:
		lines = append(lines, "Held back: the taint, because an operator holds it in service.")
	}
	return append(lines, otherObstacles(node, has.Taint)...)
}

func taintNote(taint *corev1.Taint) string {
	switch {
	case taint == nil:
		return "No taint of peerwatch's."
	case taint.Effect == corev1.TaintEffectPreferNoSchedule:
		return "Tainted " + taint.ToString() + ": new pods go elsewhere if they can."
	}
	return "Tainted " + taint.ToString() + ": it gets no new pods. The taint does not remove running ones."
}

// otherObstacles keeps peerwatch from taking the blame for a pod that something else keeps off.
func otherObstacles(node *corev1.Node, own *corev1.Taint) []string {
	lines := []string{
		"Kubernetes itself shows the Node as NotReady: its kubelet has stopped, cannot reach the API server or reports a fault. " +
			"Whatever peerwatch finds, Kubernetes takes its pods out of Services, and deletes them when their toleration of that ends (300 s by default).",
	}
	if nodestate.IsKubeletReady(node) {
		lines[0] = "Kubernetes itself shows the Node as Ready."
	}
	if node.Spec.Unschedulable {
		lines = append(lines, "It is cordoned, which is not peerwatch's doing.")
	}
	var others []string
	for _, taint := range node.Spec.Taints {
		if own == nil || !own.MatchTaint(&taint) {
			others = append(others, taint.ToString())
		}
	}
	if len(others) > 0 {
		lines = append(lines, "Taints from elsewhere: "+list(others)+".")
	}
	return lines
}

func (g *Graph) podNotes(peer *v1alpha1.Peer) []string {
	if peer.Spec.External != nil || g.snapshot.Gaps[cluster.Workloads] != nil {
		return nil
	}
	var staying []string
	for _, pod := range g.snapshot.Workloads {
		if pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			when := "when INACTIVE"
			if after, set := pod.Annotations[v1alpha1.AnnotationEvictAfter]; set {
				when = fmt.Sprintf("evict-after %.32q", after)
			}
			staying = append(staying, fmt.Sprintf("%s/%s (%s)", pod.Namespace, pod.Name, when))
		}
	}
	var lines []string
	if len(staying) > 0 {
		lines = append(lines, "Opted in to eviction and still here: "+list(staying)+".")
	}
	switch reason := peer.Status.GetReason(); {
	case demoted(peer) && reason.RulesOutEviction():
		lines = append(lines, "Nothing is evicted for "+string(reason)+", because its pods may well be working.")
	case demoted(peer) && g.controller.HostNetworkProbes && condition(peer, v1alpha1.ConditionReporting).Status == metav1.ConditionTrue:
		lines = append(lines, "Nothing is evicted while it still reports, because probes on the host network do not show that its pods are cut off.")
	case demoted(peer) && len(staying) == 0:
		lines = append(lines, "No running pod here has the label "+v1alpha1.LabelEvict+"=true, and peerwatch evicts no others.")
	}
	return lines
}

func backendNotes(peer *v1alpha1.Peer) []string {
	b, c := peer.Status.Backend, condition(peer, v1alpha1.ConditionBackendReady)
	switch unchecked := b != nil && membership.BackendState(b.State) == membership.BackendNone && c.Status == metav1.ConditionUnknown; {
	case b == nil, unchecked && peer.Spec.External != nil:
		return nil
	case unchecked:
		return []string{"No backend check is configured, so " + v1alpha1.LabelBackendReady + " is never true. Nor is " + v1alpha1.LabelBackendAvailable + " ever set. The chart's backend values add one."}
	}
	lines := []string{strings.TrimSpace(backendWord(peer) + ". " + sentence(c.Message))}
	known := ""
	if demoted(peer) {
		known = ", last known"
	}
	var gpus []string
	for _, gpu := range b.GPUs {
		text := fmt.Sprintf("%d x %s", gpu.Count, gpu.Name)
		if gpu.MemoryMiB > 0 {
			text += fmt.Sprintf(" (%d MiB)", gpu.MemoryMiB)
		}
		gpus = append(gpus, text)
	}
	if len(gpus) > 0 {
		lines = append(lines, "GPUs"+known+": "+strings.Join(gpus, ", "))
	}
	models := some(b.Models)
	if b.MoreModels > 0 {
		models = append(models, fmt.Sprintf("%d more", b.MoreModels))
	}
	if len(models) > 0 {
		lines = append(lines, "Models"+known+": "+strings.Join(models, ", "))
	}
	return lines
}
