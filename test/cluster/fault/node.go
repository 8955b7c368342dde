package fault

// ProbePort is the prober's default UDP port.
const ProbePort = 7947

// NodeFaultKind says what a NodeFault does.
type NodeFaultKind string

// The kinds of NodeFault. Each value is also the word that Parse reads.
const (
	KindPowerOff              NodeFaultKind = "poweroff"
	KindKubeletStopped        NodeFaultKind = "kubelet"
	KindProbesDropped         NodeFaultKind = "probes"
	KindNewConnectionsDropped NodeFaultKind = "connections"
	KindServiceRulesFlushed   NodeFaultKind = "nat"
	KindContainerFrozen       NodeFaultKind = "freeze"
	KindContainerThrottled    NodeFaultKind = "throttle"
)

// NodeFault is a failure inside one Kubernetes node. A bare LAN cannot inject it.
type NodeFault struct {
	Kind NodeFaultKind
	Node string
	// Container is a container's name in its pod's spec. Only the container faults use it.
	Container string
}

// PowerOff disconnects nodes and ends all their processes and containers. Healing boots them from their disks.
func PowerOff(node string, more ...string) Fault {
	var f Fault
	for _, name := range append([]string{node}, more...) {
		f.NodeFaults = append(f.NodeFaults, NodeFault{Kind: KindPowerOff, Node: name})
	}
	return f
}

// StopKubelet kills a node's kubelet, and leaves its containers running. Healing starts the kubelet again.
func StopKubelet(node string) Fault {
	return Fault{NodeFaults: []NodeFault{{Kind: KindKubeletStopped, Node: node}}}
}

// DropProbes drops UDP packets from and to ProbePort inside one node, and no other traffic.
func DropProbes(node string) Fault {
	return Fault{NodeFaults: []NodeFault{{Kind: KindProbesDropped, Node: node}}}
}

// DropNewConnections drops the first packet of every flow to or from a node's pods. Established flows pass.
func DropNewConnections(node string) Fault {
	return Fault{NodeFaults: []NodeFault{{Kind: KindNewConnectionsDropped, Node: node}}}
}

// FlushServiceRules stops a node's kube-proxy and flushes its nat table, as a firewall reload does. Healing starts kube-proxy again.
func FlushServiceRules(node string) Fault {
	return Fault{NodeFaults: []NodeFault{{Kind: KindServiceRulesFlushed, Node: node}}}
}

// FreezeContainer stops the processes of one running container. The kernel still completes its TCP handshakes.
func FreezeContainer(node, container string) Fault {
	return Fault{NodeFaults: []NodeFault{{Kind: KindContainerFrozen, Node: node, Container: container}}}
}

// ThrottleContainer limits one running container to 1 millicore. A restarted container has its usual limit.
func ThrottleContainer(node, container string) Fault {
	return Fault{NodeFaults: []NodeFault{{Kind: KindContainerThrottled, Node: node, Container: container}}}
}
