//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// undoFunc ends one node fault.
type undoFunc func(context.Context) error

// The prerouting hook sees the packets of pods, and the output hook those of the host network.
const dropProbesRuleset = `table inet drop_probes {
	chain prerouting { type filter hook prerouting priority raw; udp dport %[1]d drop; udp sport %[1]d drop; }
	chain output { type filter hook output priority raw; udp dport %[1]d drop; udp sport %[1]d drop; }
}`

// injectNodeFault may return an undoFunc together with an error, if the fault is partly in force.
func (c *Cluster) injectNodeFault(ctx context.Context, f fault.NodeFault) (undoFunc, error) {
	n, err := c.findNode(f.Node)
	if err != nil {
		return nil, err
	}
	switch f.Kind {
	case fault.KindPowerOff:
		return func(ctx context.Context) error { return c.powerOn(ctx, n) }, c.powerOff(ctx, n)
	case fault.KindKubeletStopped:
		n.stopDaemon(kubeletProgram)
		return func(context.Context) error { return n.startKubelet() }, nil
	case fault.KindProbesDropped:
		return func(ctx context.Context) error {
			// Adding the table first makes the deletion idempotent.
			return n.Configure(ctx, "add table inet drop_probes; delete table inet drop_probes", "nft", "-f", "-")
		}, n.Configure(ctx, fmt.Sprintf(dropProbesRuleset, fault.ProbePort), "nft", "-f", "-")
	case fault.KindNewConnectionsDropped:
		changeRule := func(ctx context.Context, verb string) error {
			return n.Configure(ctx, "", "iptables", "--wait", verb, "FORWARD", "--match", "conntrack", "--ctstate", "NEW", "--jump", "DROP")
		}
		return func(ctx context.Context) error { return changeRule(ctx, "--delete") }, changeRule(ctx, "--insert")
	case fault.KindServiceRulesFlushed:
		n.stopDaemon(proxyProgram)
		return func(ctx context.Context) error { return errors.Join(n.addMasquerade(ctx), n.startProxy()) },
			n.Configure(ctx, "", "iptables", "--wait", "--table", "nat", "--flush")
	case fault.KindContainerFrozen, fault.KindContainerThrottled:
		return c.injectContainerFault(ctx, n, f)
	}
	return nil, fmt.Errorf("unknown node fault kind %q", f.Kind)
}

func (c *Cluster) injectContainerFault(ctx context.Context, n *Node, f fault.NodeFault) (undoFunc, error) {
	containerID, err := c.findContainerID(ctx, n.Name, f.Container)
	if err != nil {
		return nil, err
	}
	var undo func() error
	if f.Kind == fault.KindContainerFrozen {
		undo, err = n.FreezeContainer(ctx, containerID)
	} else {
		undo, err = n.ThrottleContainer(containerID)
	}
	if undo == nil {
		return nil, err
	}
	return func(context.Context) error { return undo() }, err
}

func (c *Cluster) findContainerID(ctx context.Context, node, container string) (string, error) {
	pods, err := c.core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return "", err
	}
	var containerIDs []string
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			if status.Name == container && status.State.Running != nil {
				containerIDs = append(containerIDs, strings.TrimPrefix(status.ContainerID, "containerd://"))
			}
		}
	}
	if len(containerIDs) != 1 {
		return "", fmt.Errorf("node %s runs %d containers named %q, expected 1", node, len(containerIDs), container)
	}
	return containerIDs[0], nil
}
