// Package fault describes the failures that a test LAN or cluster can inject.
//
// Packets are dropped on the switch, so that a sender gets silence and not an error.
// Link faults hit the pod network and the host network alike, unless they say otherwise.
package fault

const (
	// ControlPlane is the name of the host that runs a cluster's API server.
	ControlPlane = "control-plane"
	// OverlayPort is the UDP port of the VXLAN pod network.
	OverlayPort = 8472
	// LargePacket is the size of the largest IP packet that survives LargePacketLoss.
	LargePacket = 1400
)

// Fault is one failure. Faults add up until they are healed.
type Fault struct {
	Drops []Drop
	// Frozen names the hosts whose processes stop running.
	Frozen []string
	// StopsAPI kills a cluster's API server, scheduler and controller-manager.
	StopsAPI bool
	// NodeFaults are injected in order, after Drops and Frozen.
	NodeFaults []NodeFault
}

// Drop selects packets that go one way. Its zero value selects every packet of every host.
type Drop struct {
	// From and To name hosts; empty means all.
	From, To []string
	// SparesAPI lets traffic to and from the control plane through.
	SparesAPI bool
	// DropsNeighbours extends the drop to ARP and ICMPv6. Without those, a lossy or one-way link
	// would die in both directions whenever a neighbour entry expired.
	DropsNeighbours bool
	// UDPPort, if set, narrows the drop to one destination port.
	UDPPort uint16
	// LargerThan, if set, narrows the drop to IP packets of more bytes.
	LargerThan int
	// PassPercent is the share of the selected packets that get through, at random.
	PassPercent int
}

func bothWays(d Drop) Fault {
	back := d
	back.From, back.To = d.To, d.From
	return Fault{Drops: []Drop{d, back}}
}

// PowerLoss stops hosts and unplugs them. Once healed they resume as from sleep; they do not reboot.
func PowerLoss(host string, more ...string) Fault {
	hosts := append([]string{host}, more...)
	f := bothWays(Drop{From: hosts, DropsNeighbours: true})
	f.Frozen = hosts
	return f
}

// Stall stops a host's processes. Its kernel still queues packets and completes handshakes.
func Stall(host string) Fault {
	return Fault{Frozen: []string{host}}
}

// OverlayCut takes the pod network from a node, and leaves it the host network and the API.
func OverlayCut(node string) Fault {
	return bothWays(Drop{From: []string{node}, UDPPort: OverlayPort})
}

// Deaf drops what other hosts send to a host. It keeps the API.
func Deaf(host string) Fault {
	return Fault{Drops: []Drop{{To: []string{host}, SparesAPI: true}}}
}

// Mute drops what a host sends to other hosts. It keeps the API.
func Mute(host string) Fault {
	return Fault{Drops: []Drop{{From: []string{host}, SparesAPI: true}}}
}

// APICut cuts nodes from the control plane only. The test still reaches the API.
func APICut(node string, more ...string) Fault {
	return Split(append([]string{node}, more...), []string{ControlPlane})
}

// APIOutage kills the API for everyone, the test included. Healing starts it again on the same store.
func APIOutage() Fault {
	return Fault{StopsAPI: true}
}

// Loss drops a share of a host's packets each way, its API traffic included.
func Loss(host string, percent int) Fault {
	return bothWays(Drop{From: []string{host}, PassPercent: 100 - percent})
}

// LossEverywhere drops a share of the packets on every link, those to the API included.
func LossEverywhere(percent int) Fault {
	return Fault{Drops: []Drop{{PassPercent: 100 - percent}}}
}

// LargePacketLoss drops a host's packets above LargePacket bytes each way, as a wrong MTU does. It keeps the API.
func LargePacketLoss(host string) Fault {
	return bothWays(Drop{From: []string{host}, LargerThan: LargePacket, SparesAPI: true})
}

// LargePacketLossEverywhere is LargePacketLoss on every host.
func LargePacketLossEverywhere() Fault {
	return Fault{Drops: []Drop{{LargerThan: LargePacket, SparesAPI: true}}}
}

// Split cuts every link between two groups of hosts. Both keep the API.
func Split(one, other []string) Fault {
	return bothWays(Drop{From: one, To: other, DropsNeighbours: true})
}

// PairCut cuts the link between two hosts.
func PairCut(one, other string) Fault {
	return Split([]string{one}, []string{other})
}

// AllLinksCut cuts every host from every other. All keep the API.
func AllLinksCut() Fault {
	return Fault{Drops: []Drop{{SparesAPI: true, DropsNeighbours: true}}}
}
