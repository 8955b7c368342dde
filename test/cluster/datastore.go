//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// Both are in the control plane's directory. Kine chooses the first name.
const (
	datastoreDirectory = "db"
	backupDirectory    = "db.backup"
)

// BackUpDatastore copies the datastore, replacing any earlier backup. The control plane is frozen
// during the copy, so that the SQLite database and its write-ahead log are consistent.
func (c *Cluster) BackUpDatastore(ctx context.Context) error {
	if c.controlPlanes[0].etcdArgs != nil {
		return errors.New("only a cluster without Options.Servers can be backed up")
	}
	path := c.controlPlanes[0].daemons.path
	return c.ControlPlane().RunWhileFrozen(ctx, func() error { return replaceDirectory(path(backupDirectory), path(datastoreDirectory)) })
}

// RestoreDatastore stops the control plane, replaces the datastore with the backup, and returns once the API
// is ready again. Nodes keep running, so their clients see resourceVersions go back.
func (c *Cluster) RestoreDatastore(ctx context.Context) error {
	path := c.controlPlanes[0].daemons.path
	if _, err := os.Stat(path(backupDirectory)); err != nil {
		return fmt.Errorf("the datastore has no backup: %w", err)
	}
	c.controlPlanes[0].stopAll()
	if err := replaceDirectory(path(datastoreDirectory), path(backupDirectory)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return c.startControlPlanes(ctx)
}

func replaceDirectory(destination, source string) error {
	if err := os.RemoveAll(destination); err != nil {
		return err
	}
	return os.CopyFS(destination, os.DirFS(source))
}
