//go:build linux

package lan

import (
	"context"
	"errors"
)

// PowerOff disconnects the host and then kills its processes, so that no other host receives a TCP reset.
// The host's files and network configuration are kept. Heal does not undo it: call PowerOn.
func (l *LAN) PowerOff(ctx context.Context, h *Host) error {
	if err := l.hub.run(ctx, "link set "+h.port+" down", "ip", "-batch", "-"); err != nil {
		return err
	}
	if err := h.cgroup.remove(); err != nil {
		return err
	}
	return h.cgroup.create()
}

// PowerOn reconnects a host after PowerOff. It starts no process.
func (l *LAN) PowerOn(ctx context.Context, h *Host) error {
	return l.hub.run(ctx, "link set "+h.port+" up", "ip", "-batch", "-")
}

// RunWhileFrozen calls f while none of the host's processes runs, and thaws the host afterwards.
func (h *Host) RunWhileFrozen(ctx context.Context, f func() error) error {
	err := h.cgroup.freeze(ctx)
	if err == nil {
		err = f()
	}
	return errors.Join(err, h.cgroup.thaw(h.cgroup.Freezer))
}
