//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// These are k3s's defaults.
const (
	podRange     = "10.42.0.0/16"
	serviceRange = "10.43.0.0/16"
	overlayMTU   = 1450
)

var apiServiceIP = netip.MustParseAddr("10.43.0.1")

// OverlayIP is the node's own address on the pod network. Traffic between two of them crosses the overlay.
func (n *Node) OverlayIP() netip.Addr { return n.PodCIDR.Addr() }

func (n *Node) overlayMAC() string { return fmt.Sprintf("02:42:00:00:00:%02x", n.number) }

// connectPodNetwork programs once what flannel's VXLAN backend would keep programmed.
func (c *Cluster) connectPodNetwork(ctx context.Context) error {
	var toPods strings.Builder
	for _, n := range c.nodes {
		fmt.Fprintf(&toPods, "route add %s via %s\n", n.PodCIDR, n.IPv4)
	}
	return errors.Join(
		c.ControlPlane().Configure(ctx, toPods.String(), "ip", "-batch", "-"),
		c.eachNode(func(n *Node) error { return n.connectOverlay(ctx, c.nodes) }),
	)
}

func (n *Node) connectOverlay(ctx context.Context, all []*Node) error {
	var routes, tunnels strings.Builder
	fmt.Fprintf(&routes, "link add flannel.1 up address %s mtu %d type vxlan id 1 dev eth0 local %s dstport %d nolearning\n",
		n.overlayMAC(), overlayMTU, n.IPv4, fault.OverlayPort)
	fmt.Fprintf(&routes, "address add %s/32 dev flannel.1\n", n.OverlayIP())
	// A node has no default route, and a packet with no route never meets kube-proxy's rules.
	fmt.Fprintf(&routes, "route add %s dev eth0\n", serviceRange)
	for _, peer := range all {
		if peer == n {
			continue
		}
		fmt.Fprintf(&routes, "neighbour add %s lladdr %s dev flannel.1\n", peer.OverlayIP(), peer.overlayMAC())
		fmt.Fprintf(&routes, "route add %s via %s dev flannel.1 onlink\n", peer.PodCIDR, peer.OverlayIP())
		fmt.Fprintf(&tunnels, "fdb add %s dev flannel.1 dst %s\n", peer.overlayMAC(), peer.IPv4)
	}
	return errors.Join(
		n.Sysctl("net/ipv4/ip_forward", "1"),
		n.Configure(ctx, routes.String(), "ip", "-batch", "-"),
		n.Configure(ctx, tunnels.String(), "bridge", "-batch", "-"),
		n.addMasquerade(ctx),
	)
}

func (n *Node) addMasquerade(ctx context.Context) error {
	return n.Configure(ctx, "", "iptables", "--wait", "--table", "nat", "--append", "POSTROUTING",
		"--source", podRange, "!", "--destination", podRange, "--jump", "MASQUERADE")
}
