package report

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

// Cause is a guess at what lies behind a verdict, and what to look at.
type Cause struct {
	// Kind is one stable word.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

const (
	overlayPorts       = "the overlay's port (UDP 8472 for k3s's VXLAN, 51820 for its WireGuard)"
	serviceRulesAdvice = "On the node, check 'iptables -t nat -S KUBE-SERVICES', and restart kube-proxy, which k3s runs in its own service."
	mtuAdvice          = "The pod network's MTU must leave room for the overlay's header (50 bytes for VXLAN) on every hop, VPNs included."
)

var causes = map[v1alpha1.Reason]Cause{
	v1alpha1.ReasonUnreachable:           {"MachineDown", "The machine is off or asleep, or has lost its network altogether: it neither answers its witnesses nor reports. Check its power and its cable."},
	v1alpha1.ReasonIsolated:              {"Overlay", "Its pod network is down while the machine is up, which the kubelet does not notice. Check the CNI agent on it, and that its firewall passes " + overlayPorts + "."},
	v1alpha1.ReasonReceivesNothing:       {"InboundFirewall", "Something drops traffic on the way in: it sends, but receives nothing. Check the inbound rules of its firewall for " + overlayPorts + ", and any NetworkPolicy on the probers."},
	v1alpha1.ReasonSendsNothing:          {"OutboundFirewall", "Something drops traffic on the way out: it receives, but nothing that it sends arrives. Check its outbound rules and its routes to the other pod networks. With VXLAN, faulty checksum offload looks the same."},
	v1alpha1.ReasonLargePacketsLost:      {"MTU", "An MTU mismatch on this machine's path. Pings and health checks pass while real transfers stall. " + mtuAdvice},
	v1alpha1.ReasonLossyLinks:            {"PacketLoss", "A poor or saturated link on this machine, since the links between the others are sound. Look for errors and drops in 'ip -s link', weak Wi-Fi, or a CPU too busy to answer."},
	v1alpha1.ReasonCutFromAPI:            {"APIServerPath", "It cannot reach the API server, though its neighbours reach it, so peerwatch keeps it in service. Kubernetes will still mark the Node NotReady, and evict pods that do not tolerate node.kubernetes.io/unreachable. Check its route to the API server (TCP 6443)."},
	v1alpha1.ReasonProberMissing:         {"ProberMissing", "No prober is placed on this Node, so nothing can prove it. Check the DaemonSet's node selector and affinity."},
	v1alpha1.ReasonNotFound:              {"NotFound", "Its prober does not run with the enrolled key, its firewall drops the probe port, or its seeds are wrong. Without seeds it is found by mDNS, which needs probers on the host network."},
	v1alpha1.ReasonNodeHung:              {"NodeHung", "The machine hangs: its kernel still accepts TCP connections, but neither its prober nor its kubelet runs. Look for exhausted memory, a stalled disk or a frozen VM, or reboot it."},
	v1alpha1.ReasonNewConnectionsFail:    {"NewConnections", "It passes established flows and drops new connections, usually because its conntrack table is full or a firewall rule has changed. On that machine, compare 'conntrack -C' with 'sysctl net.netfilter.nf_conntrack_max', and read 'iptables -S FORWARD'."},
	v1alpha1.ReasonClusterIPsUnreachable: {"ServiceRules", "Its pods cannot reach any Service, usually because a firewall reload flushed kube-proxy's rules and kube-proxy has not written them again. " + serviceRulesAdvice},
	v1alpha1.ReasonNotWatched:            {"NotWatched", "More external peers are enrolled than this cluster's probers can watch, and Nodes come first. Delete the Peers that are no longer needed, or add Nodes."},
	v1alpha1.ReasonRecovering:            {"Recovering", "The fault has ended, or comes and goes. Nothing need be done unless it returns."},
}

// proberFaults describes each reason for which IsProberFault is true. The reason is also the cause's Kind.
var proberFaults = map[v1alpha1.Reason]string{
	v1alpha1.ReasonProberDown:          "peerwatch's own prober has stopped.",
	v1alpha1.ReasonProberUnresponsive:  "Its prober accepts TCP connections but does not respond: the process is frozen, or throttled by a CPU limit.",
	v1alpha1.ReasonProberNotRegistered: "Its prober runs but has not registered, usually because it restarted while the node cannot reach the API server (TCP 6443).",
	v1alpha1.ReasonProbesBlocked:       "Its prober responds over TCP, but its UDP probes do not pass. Check the node's firewall and any NetworkPolicy for the probe port.",
	v1alpha1.ReasonProberFirewalled:    "A firewall stops UDP and TCP between its prober and the others. Allow both prober ports in every NetworkPolicy and host firewall.",
	v1alpha1.ReasonProberRecovering:    "Its prober answers again after a fault of its own, but not yet for long enough.",
}

var largeEverywhere = Cause{"MTUEverywhere", "Full-size packets are lost on every link, so the MTU is too large for the whole network. " + mtuAdvice}

func (g *Graph) cause(peer *v1alpha1.Peer) *Cause {
	reason := peer.Status.GetReason()
	links := slices.Concat(g.to[peer.Name], g.from[peer.Name])
	switch {
	case peer.Spec.External != nil && (reason == v1alpha1.ReasonUnreachable || reason == v1alpha1.ReasonReceivesNothing):
		return &Cause{"ExternalSilent", "The machine is off or asleep, its prober has stopped, or its firewall drops the probe port. If it has moved, check its seeds."}
	case reason == v1alpha1.ReasonUnreachable && !fails(peer, v1alpha1.ConditionReporting):
		if peer.Status.Inquiry == nil || !peer.Status.Inquiry.Open {
			return new(causes[v1alpha1.ReasonIsolated])
		}
		return &Cause{"TooEarly", "It has only just fallen silent. In a few seconds a verification will show whether the machine is down or only its pod network."}
	case reason.IsProberFault():
		return &Cause{string(reason), proberFaults[reason] + " There is no evidence against the node, so peerwatch leaves its workloads alone. " + g.proberAdvice(peer.Name)}
	case reason == v1alpha1.ReasonMostProbersDown:
		return &Cause{"MostProbersDown", "Something that all probers share is broken, such as their image or their settings. " + g.proberAdvice(peer.Name)}
	case reason == v1alpha1.ReasonPartitioned:
		return &Cause{"Partition", fmt.Sprintf("The network is split, and it is on the smaller side%s. Check the switch, router or VPN between the sides.", g.company(peer.Name))}
	case reason == v1alpha1.ReasonNoMainGroup:
		return g.leaderless(peer.Name, links)
	}
	if cause, known := causes[reason]; known {
		return &cause
	}
	if demoted(peer) || !fails(peer, v1alpha1.ConditionLinksHealthy) {
		return nil
	}
	others := list(farEnds(peer.Name, links, Silent, Relayed, SmallOnly))
	if others == "" {
		others = "a neighbour"
	}
	if v1alpha1.Reason(condition(peer, v1alpha1.ConditionLinksHealthy).Reason) == v1alpha1.ReasonLargePacketsLost {
		return &Cause{"LinkMTU", "An MTU mismatch between it and " + others + ". " + mtuAdvice}
	}
	return &Cause{"OneLink", "Only the path between it and " + others + " is broken, so neither end is demoted. Pods on the two cannot talk. Check the route and the firewall rules between just those machines."}
}

// leaderless tells apart the faults that leave no majority.
func (g *Graph) leaderless(name string, links []Link) *Cause {
	switch {
	case len(farEnds(name, links, Works, Lossy, Relayed)) > 0:
		return &Cause{"EvenSplit", fmt.Sprintf("The network is split, and no side is a majority. It is on one side%s. Check the switch, router or VPN between the sides.", g.company(name))}
	case len(farEnds(name, links, SmallOnly)) > 0:
		return new(largeEverywhere)
	}
	return &Cause{"AllLinksDown", "None of its links works, and nothing shows which end is at fault. " + blockedAdvice(g.peers[name])}
}

func blockedAdvice(peer *v1alpha1.Peer) string {
	port := "the probe port"
	if endpoint, err := netip.ParseAddrPort(peer.Status.Endpoint); err == nil {
		port = fmt.Sprintf("UDP %d", endpoint.Port())
	}
	return "Allow " + port + " between the prober pods in any NetworkPolicy, and " + overlayPorts + " in the machines' firewalls."
}

func (g *Graph) company(name string) string {
	if with := farEnds(name, slices.Concat(g.to[name], g.from[name]), Works, Lossy); len(with) > 0 {
		return ", with " + list(with)
	}
	return ""
}

// farEnds names the peers at the other end of the links in these states.
func farEnds(name string, links []Link, states ...LinkState) []string {
	names := slices.Concat(ends(links, observer, states...), ends(links, target, states...))
	slices.SortFunc(names, compareNames)
	return slices.DeleteFunc(slices.Compact(names), func(other string) bool { return other == name })
}

func (g *Graph) proberAdvice(node string) string {
	for _, pod := range podsOf(g.snapshot, cluster.Prober) {
		if trouble := podTrouble(pod); trouble != "" && pod.Spec.NodeName == node {
			return fmt.Sprintf("Its pod is %s: see 'kubectl -n %s describe pod %s' and that pod's logs.", trouble, pod.Namespace, pod.Name)
		}
	}
	return "Check the prober pod's events and logs."
}
