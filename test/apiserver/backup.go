package apiserver

import (
	"errors"
	"os"
	"path/filepath"
)

// BackUpDatastore restarts the API server and etcd, and copies etcd's files while they are stopped.
func (s *Server) BackUpDatastore() error {
	return s.restart(func() error { return replaceDirectory(s.getBackupDirectory(), s.ControlPlane.Etcd.DataDir) })
}

// RestoreDatastore restarts both on the latest backup, so that resourceVersions decrease.
func (s *Server) RestoreDatastore() error {
	return s.restart(func() error { return replaceDirectory(s.ControlPlane.Etcd.DataDir, s.getBackupDirectory()) })
}

func (s *Server) getBackupDirectory() string { return filepath.Join(s.Dir, "backup") }

func (s *Server) restart(whileStopped func() error) error {
	plane := s.ControlPlane
	return errors.Join(plane.APIServer.Stop(), plane.Etcd.Stop(), whileStopped(), plane.Etcd.Start(), plane.APIServer.Start())
}

func replaceDirectory(destination, source string) error {
	return errors.Join(os.RemoveAll(destination), os.CopyFS(destination, os.DirFS(source)))
}
