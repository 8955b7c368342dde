package evaluator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// messages has the text of each reason. describe fills in the placeholders.
// No text holds a running figure, because each change of text is a write.
var messages = map[v1alpha1.Reason]string{
	v1alpha1.ReasonProven:           "Its witnesses hold its signed answers.",
	v1alpha1.ReasonSolo:             "It has no witness left, and is proven by its own signature.",
	v1alpha1.ReasonUnproven:         "Too few witnesses have reported a signed answer yet.",
	v1alpha1.ReasonNotFound:         "No witness has found it. Check that it runs, and give it seeds or let the probers use mDNS.",
	v1alpha1.ReasonNotWatched:       "It has no witnesses, because this cluster watches at most {externalLimit} external peers. Delete the Peers that you no longer need.",
	v1alpha1.ReasonNoEvidence:       "Its witnesses' current reports neither prove it nor show a failure, so its state does not change.",
	v1alpha1.ReasonCutFromAPI:       "It is alive to its peers and cut from the API server.",
	v1alpha1.ReasonLossyLinks:       "Packets between it and {lossy} are lost or slow, while other links work. Check its cable, Wi-Fi and load.",
	v1alpha1.ReasonNoMainGroup:      noMajorityMessage + ".",
	v1alpha1.ReasonProberRestarting: "Its prober pod is restarting, so missing answers do not demote it yet.",
	v1alpha1.ReasonProberMissing:    "The node is up but has no prober pod. Check the DaemonSet's node selector, or delete this Peer.",
	v1alpha1.ReasonMostProbersDown:  "Half or more of the probers are down, so no peer is demoted for it. Check the prober pods' logs.",

	v1alpha1.ReasonUnreachable:           "It does not answer {failing}.",
	v1alpha1.ReasonIsolated:              "No packet passes between it and {failing}, though it reaches the API server. Check its overlay network and firewall.",
	v1alpha1.ReasonReceivesNothing:       "It does not answer {failing}, though its own packets arrive. Check what filters traffic to it.",
	v1alpha1.ReasonSendsNothing:          "It receives the challenges of {failing}, but nothing that it sends arrives. Check what filters traffic from it.",
	v1alpha1.ReasonPartitioned:           "It does not answer {failing}, and reaches only peers outside the majority. Check the link between the two sides.",
	v1alpha1.ReasonLargePacketsLost:      "It answers small packets from {failing}, but not full-size ones. Check the MTU of its interfaces and of the overlay.",
	v1alpha1.ReasonNodeHung:              "Its kernel accepts TCP connections, but its prober does not answer {failing} and its kubelet does not renew its Lease. Check the machine's console, memory and disks.",
	v1alpha1.ReasonNewConnectionsFail:    "It answers on established flows, but new TCP connections from {notConnecting} get no reply. Check its conntrack table and its firewall.",
	v1alpha1.ReasonClusterIPsUnreachable: "Its prober can no longer connect to a ClusterIP, while most others can. Check its kube-proxy and its nat table.",
	v1alpha1.ReasonRecovering:            "It answers {succeeding} again, and must keep that up before it returns.",

	v1alpha1.ReasonProberDown:          "The node is up, but its prober is not running. Check that pod's events and logs.",
	v1alpha1.ReasonProberUnresponsive:  "The pod network reaches the node, but its prober does not respond. Check whether that pod is frozen or has a CPU limit.",
	v1alpha1.ReasonProberNotRegistered: "The pod network reaches the node, but its prober has restarted and cannot register. Check its log and the node's path to the API server.",
	v1alpha1.ReasonProbesBlocked:       "Its prober responds over TCP, but UDP probes do not pass. Check what filters the probe port.",
	v1alpha1.ReasonProberFirewalled:    "The node is up, but a firewall stops UDP and TCP between its prober and the others. Check the network policies in peerwatch's namespace.",
	v1alpha1.ReasonProberRecovering:    "Its prober answers again, and must keep that up before the peer returns to ACTIVE.",

	v1alpha1.ReasonLinksWork: "No broken link is reported.",
	v1alpha1.ReasonWriting:   "Its prober writes to the API server.",
	v1alpha1.ReasonSilent:    "Its prober does not write to the API server.",
	v1alpha1.ReasonOutside:   "It is outside the cluster, and has no credentials to write with.",
}

const noMajorityMessage = "No majority of the peers is joined by working links, so no peer is demoted"

var brokenLinkFormats = map[vote]string{
	voteNoAnswer:         "%s gets no answer from %s",
	voteRelayed:          "%s reaches %s only through a relay",
	voteSmallPacketsOnly: "%s gets no answer to full-size packets from %s",
}

func (e *Evaluator) describe(p *peer, reason v1alpha1.Reason) Finding {
	before, rest, found := strings.Cut(messages[reason], "{")
	if !found {
		return Finding{reason, before}
	}
	placeholder, after, _ := strings.Cut(rest, "}")
	var value string
	switch placeholder {
	case "failing":
		value = listWitnesses(p, func(l *link) bool { return l.vote.isFailure() && e.graph.isInMajority(l.observer) })
	case "succeeding":
		value = listWitnesses(p, func(l *link) bool { return l.vote.isSuccess() && e.graph.isInMajority(l.observer) })
	case "notConnecting":
		value = listWitnesses(p, (*link).reportsConnectionFailure)
	case "lossy":
		value = listWitnesses(p, (*link).isLossy)
	case "externalLimit":
		value = strconv.Itoa(e.getExternalLimit())
	}
	return Finding{reason, before + value + after}
}

func (e *Evaluator) describeState(p *peer, reason v1alpha1.Reason) Finding {
	finding := e.describe(p, reason)
	if p.announcementError != "" {
		finding.Message += " Its latest announcement was refused: " + p.announcementError + "."
	}
	return finding
}

func (e *Evaluator) describeLinks(p *peer) Finding {
	broken := e.getReportedBrokenLinks(p)
	if len(broken) == 0 {
		return e.describe(p, v1alpha1.ReasonLinksWork)
	}
	descriptions := make([]string, len(broken))
	for i, l := range broken {
		descriptions[i] = fmt.Sprintf(brokenLinkFormats[l.vote], l.observer.Name, l.target.Name)
	}
	message := strings.Join(descriptions, "; ") + "."
	switch {
	case e.hasLongLackedMajority():
		return Finding{v1alpha1.ReasonNoMainGroup, noMajorityMessage + ": " + message}
	case slices.ContainsFunc(broken, func(l *link) bool { return l.vote != voteSmallPacketsOnly }):
		return Finding{v1alpha1.ReasonLinkBroken, message}
	}
	return Finding{v1alpha1.ReasonLargePacketsLost, message}
}

func listWitnesses(p *peer, include func(*link) bool) string {
	var names []string
	for _, l := range p.in {
		if include(l) {
			names = append(names, string(l.observer.Name))
		}
	}
	switch last := len(names) - 1; last {
	case -1:
		return "its witnesses"
	case 0:
		return names[0]
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}
