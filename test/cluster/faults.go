//go:build linux

package cluster

import (
	"context"
	"errors"
	"slices"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// Inject adds a fault, which is in force when it returns.
func (c *Cluster) Inject(ctx context.Context, f fault.Fault) error {
	c.faultMutex.Lock()
	defer c.faultMutex.Unlock()
	if err := c.lan.Inject(ctx, fault.Fault{Drops: f.Drops, Frozen: f.Frozen}); err != nil {
		return err
	}
	for _, nodeFault := range f.NodeFaults {
		undo, err := c.injectNodeFault(ctx, nodeFault)
		if undo != nil {
			c.undoStack = append(c.undoStack, undo)
		}
		if err != nil {
			return err
		}
	}
	for _, p := range c.controlPlanes {
		if f.StopsAPI {
			p.stopAPI()
		}
	}
	return nil
}

// Heal ends every fault. After an API outage it returns once the API is ready; it does not wait for nodes.
func (c *Cluster) Heal(ctx context.Context) error {
	c.faultMutex.Lock()
	defer c.faultMutex.Unlock()
	err := c.lan.Heal(ctx)
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, undo := range slices.Backward(c.undoStack) {
		err = errors.Join(err, undo(ctx))
	}
	c.undoStack = nil
	return errors.Join(err, c.startControlPlanes(ctx))
}

// ReplaceLinkFaults replaces every packet drop with those of f in one transaction, so that nodes can
// return one at a time. Frozen hosts and node faults stay as they are.
func (c *Cluster) ReplaceLinkFaults(ctx context.Context, f fault.Fault) error {
	return c.lan.ReplaceDrops(ctx, f.Drops)
}
