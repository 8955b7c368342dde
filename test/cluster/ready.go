//go:build linux

package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const controlPlaneLabel = `{"metadata":{"labels":{"node-role.kubernetes.io/control-plane":"true"}}}`

// awaitNodes waits until a pod could start on any node and reach the API from there.
func (c *Cluster) awaitNodes(ctx context.Context, servers []*Node) error {
	if err := c.eachNode(func(n *Node) error {
		if err := await(ctx, "its kubelet", func(ctx context.Context) error { return c.checkSchedulable(ctx, n) }); err != nil {
			return err
		}
		return await(ctx, "its kube-proxy", n.checkServices)
	}); err != nil {
		return err
	}
	if err := await(ctx, "the default service account", func(ctx context.Context) error {
		_, err := c.core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	}); err != nil {
		return err
	}
	for _, n := range servers {
		if _, err := c.core.Nodes().Patch(ctx, n.Name, types.MergePatchType, []byte(controlPlaneLabel), metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) checkSchedulable(ctx context.Context, n *Node) error {
	node, err := c.core.Nodes().Get(ctx, n.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if !ready || len(node.Spec.Taints) > 0 {
		return fmt.Errorf("ready is %t, taints are %v", ready, node.Spec.Taints)
	}
	return nil
}

func (n *Node) checkServices(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := n.Dial(ctx, "tcp", netip.AddrPortFrom(apiServiceIP, 443).String())
	if err != nil {
		return err
	}
	return conn.Close()
}
