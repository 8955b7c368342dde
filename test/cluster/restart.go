//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// Reboot ends every process and container of a node, and boots it from its disk.
// It returns once the kubelet has been started, and does not wait for pods.
func (c *Cluster) Reboot(ctx context.Context, name string) error {
	n, err := c.findNode(name)
	if err != nil {
		return err
	}
	if err := c.powerOff(ctx, n); err != nil {
		return err
	}
	if err := c.powerOn(ctx, n); err != nil {
		return err
	}
	return c.startControlPlanes(ctx)
}

// RestartKubelet kills a node's kubelet and starts a new one. Containers keep running.
func (c *Cluster) RestartKubelet(name string) error {
	n, err := c.findNode(name)
	if err != nil {
		return err
	}
	n.stopDaemon(kubeletProgram)
	return n.startKubelet()
}

func (c *Cluster) findNode(name string) (*Node, error) {
	if n := c.Node(name); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("no node is named %q", name)
}

func (c *Cluster) powerOff(ctx context.Context, n *Node) error {
	if err := c.lan.PowerOff(ctx, n.Host); err != nil {
		return err
	}
	for _, program := range []string{kubeletProgram, proxyProgram, runtimeProgram, initLauncher} {
		n.stopDaemon(program)
	}
	for _, p := range c.controlPlanes {
		if p.host == n.Host {
			p.stopAll()
		}
	}
	return os.RemoveAll(n.daemons.path("init.pid"))
}

// powerOn does nothing if the node is running.
func (c *Cluster) powerOn(ctx context.Context, n *Node) error {
	if n.isRunning(initLauncher) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := c.lan.PowerOn(ctx, n.Host); err != nil {
		return err
	}
	if err := n.boot(ctx, c.getInitProgram()); err != nil {
		return err
	}
	return errors.Join(n.startKubelet(), n.startProxy())
}
