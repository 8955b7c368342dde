//go:build linux

package lan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// FreezeContainer stops the processes of one container on the host. The returned function resumes them.
func (h *Host) FreezeContainer(ctx context.Context, containerID string) (undo func() error, _ error) {
	group, err := h.findContainerCgroup(containerID)
	if err != nil {
		return nil, err
	}
	return func() error { return ignoreNotExist(group.thaw(group.Freezer)) }, group.freeze(ctx)
}

// ThrottleContainer limits one container on the host to 1 millicore: 1 ms of CPU time in each second.
// The returned function restores the previous limit.
func (h *Host) ThrottleContainer(containerID string) (undo func() error, _ error) {
	group, err := h.findContainerCgroup(containerID)
	if err != nil {
		return nil, err
	}
	limits := map[string]string{"cpu.max": "1000 1000000", "cpu.cfs_period_us": "1000000", "cpu.cfs_quota_us": "1000"}
	previous := map[string][]byte{}
	for _, directory := range group.Dirs {
		for name, limit := range limits {
			path := filepath.Join(directory, name)
			// Only one hierarchy has the cpu controller, and it has the files of one cgroup version.
			if value, readErr := os.ReadFile(path); readErr == nil {
				previous[path] = value
				err = errors.Join(err, os.WriteFile(path, []byte(limit), 0))
			}
		}
	}
	if len(previous) == 0 {
		return nil, fmt.Errorf("container %s has no cpu cgroup controller", containerID)
	}
	return func() (err error) {
		for path, value := range previous {
			err = errors.Join(err, ignoreNotExist(os.WriteFile(path, value, 0)))
		}
		return err
	}, err
}

// findContainerCgroup relies on the cgroupfs driver, which names a container's cgroup after its ID.
func (h *Host) findContainerCgroup(containerID string) (cgroup, error) {
	directories := deepestFirst(h.cgroup.Freezer)
	index := slices.IndexFunc(directories, func(directory string) bool { return filepath.Base(directory) == containerID })
	if index < 0 {
		return cgroup{}, fmt.Errorf("host %s has no cgroup for container %q", h.Name, containerID)
	}
	path, err := filepath.Rel(h.cgroup.Freezer, directories[index])
	return h.cgroup.child(path), err
}

// ignoreNotExist accepts a container that the kubelet has removed since the fault began.
func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
