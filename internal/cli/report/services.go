package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

// describeServiceFailover says which of the peer's pods were withdrawn from their Services, and which were kept and why.
func (g *Graph) describeServiceFailover(peer *v1alpha1.Peer) (lines []string) {
	status := peer.Status.ServiceFailover
	if status == nil {
		return nil
	}
	if len(status.Withdrawn) > 0 {
		lines = append(lines, "Withdrawn from their Services: "+strings.Join(status.Withdrawn, ", ")+".")
	}
	kept := map[v1alpha1.Reason][]string{}
	for _, pod := range status.Kept {
		kept[v1alpha1.Reason(pod.Reason)] = append(kept[v1alpha1.Reason(pod.Reason)], pod.Pod)
	}
	for _, reason := range slices.Sorted(maps.Keys(kept)) {
		because := ""
		if explanation, known := withdrawal.Explanations[reason]; known {
			because = ", because " + explanation
		}
		lines = append(lines, fmt.Sprintf("Kept (%s)%s: %s.", reason, because, strings.Join(kept[reason], ", ")))
	}
	if status.UnlistedPods > 0 {
		lines = append(lines, fmt.Sprintf("The Peer lists at most %d pods, and leaves out %d more.", v1alpha1.MaxListedPods, status.UnlistedPods))
	}
	return lines
}

func (g *Graph) checkWithdrawnPods() []Finding {
	pods := g.snapshot.WithdrawnPods
	switch {
	case len(pods) == 0:
		return []Finding{ok("No pod is withdrawn from its Services.")}
	case g.controller.State == Live:
		return []Finding{note("Withdrawn from their Services until their nodes recover: "+list(pods)+".", "")}
	}
	return []Finding{problem("Withdrawn from their Services, with no controller to restore them: "+list(pods)+".",
		"Start the controller, or restore them now with 'kubectl peers cleanup --pods-only'.")}
}
