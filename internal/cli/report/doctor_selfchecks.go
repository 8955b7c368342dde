package report

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

func (g *Graph) checkClusterIPs() []Finding {
	return g.checkSelfChecks(v1alpha1.ConditionServicesReachable, "A connection to a ClusterIP", problem, serviceRulesAdvice)
}

// checkDNS gives only a note, because peerwatch works without cluster DNS.
func (g *Graph) checkDNS() []Finding {
	return g.checkSelfChecks(v1alpha1.ConditionDNSHealthy, "A cluster DNS lookup", note,
		"peerwatch takes no action on this. Run 'kubectl -n kube-system get pods -l k8s-app=kube-dns -o wide', and allow port 53 in any NetworkPolicy.")
}

// checkSelfChecks has no finding if no prober makes the check. It leaves out the peers that do not answer, whose results are out of date.
func (g *Graph) checkSelfChecks(conditionType, subject string, newFinding func(message, remedy string) Finding, remedy string) []Finding {
	var failing []string
	passingCount := 0
	for _, name := range g.names {
		switch status := &g.peers[name].Status; {
		case status.IsDemoted() && status.GetReason() != v1alpha1.ReasonClusterIPsUnreachable:
		case meta.IsStatusConditionTrue(status.Conditions, conditionType):
			passingCount++
		case meta.IsStatusConditionFalse(status.Conditions, conditionType):
			failing = append(failing, name)
		}
	}
	switch {
	case len(failing) > 0:
		return []Finding{newFinding(fmt.Sprintf("%s fails on %s, and works on %s.", subject, list(failing), Count(passingCount, "other node")), remedy)}
	case passingCount > 0:
		return []Finding{ok(fmt.Sprintf("%s works on %s.", subject, Count(passingCount, "node")))}
	}
	return nil
}
