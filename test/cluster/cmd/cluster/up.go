//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/rpc"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

const (
	socketName = "control.sock"
	logLines   = 30
)

func up(name string, servers int, nodes []string) error {
	if len(nodes) == 0 {
		nodes = []string{"n1", "n2", "n3"}
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	c, err := cluster.Start(ctx, cluster.Options{Name: name, Nodes: nodes, Servers: servers})
	if err != nil {
		return err
	}
	if err := rpc.Register(&Service{ctx: ctx, cluster: c}); err != nil {
		return errors.Join(err, c.Stop())
	}
	listener, err := net.Listen("unix", filepath.Join(c.Dir(), socketName))
	if err != nil {
		return errors.Join(err, c.Stop())
	}
	go rpc.Accept(listener)
	log.Printf("cluster %s is up, with its logs in %s; Ctrl-C removes it", name, c.Dir())
	<-ctx.Done()
	return c.Stop()
}

// Service is what `up` offers to the other commands.
type Service struct {
	ctx     context.Context
	cluster *cluster.Cluster
}

// Request is a command's arguments.
type Request struct {
	Node  string
	Words []string
}

// Reply is text to print, or a process to become.
type Reply struct {
	Text      string
	Args, Env []string
}

// Command says how to run a program on a node, or else beside the API server.
func (s *Service) Command(request Request, reply *Reply) error {
	command := s.cluster.Command
	if request.Node != "" {
		node := s.cluster.Node(request.Node)
		if node == nil {
			return fmt.Errorf("no node is named %q", request.Node)
		}
		command = node.Command
	}
	cmd := command(s.ctx, request.Words[0], request.Words[1:]...)
	reply.Args, reply.Env = cmd.Args, cmd.Env
	return nil
}

// Import loads an archive.
func (s *Service) Import(request Request, _ *Reply) error {
	return s.cluster.Import(s.ctx, request.Words[0])
}

// Logs returns the end of every log.
func (s *Service) Logs(_ Request, reply *Reply) error { //nolint:unparam // net/rpc fixes the signature
	reply.Text = s.cluster.Logs(logLines)
	return nil
}

// Fault injects a fault.
func (s *Service) Fault(request Request, _ *Reply) error {
	f, err := fault.Parse(request.Words)
	if err != nil {
		return err
	}
	return s.cluster.Inject(s.ctx, f)
}

// Reboot reboots the named node.
func (s *Service) Reboot(request Request, _ *Reply) error {
	return s.cluster.Reboot(s.ctx, request.Words[0])
}

// RestartKubelet restarts the named node's kubelet.
func (s *Service) RestartKubelet(request Request, _ *Reply) error {
	return s.cluster.RestartKubelet(request.Words[0])
}

// BackUpDatastore copies the datastore.
func (s *Service) BackUpDatastore(Request, *Reply) error { return s.cluster.BackUpDatastore(s.ctx) }

// RestoreDatastore restarts the control plane from the copy.
func (s *Service) RestoreDatastore(Request, *Reply) error { return s.cluster.RestoreDatastore(s.ctx) }

// Heal ends every fault.
func (s *Service) Heal(Request, *Reply) error { return s.cluster.Heal(s.ctx) }
