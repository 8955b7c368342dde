// Package local runs the manager and probers from bin/ as real processes on
// loopback, beside a real API server. There are no kubelets: Nodes are only objects.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/test/apiserver"
)

// Cluster is a set of processes that share an API server.
type Cluster struct {
	*apiserver.Server
	// Bin is where the next process's program is found, if not where Program says.
	Bin       string
	processes []*Process
}

// New returns a cluster with no process yet.
func New(server *apiserver.Server) *Cluster { return &Cluster{Server: server} }

// StartManager starts the controller.
func (c *Cluster) StartManager(flags ...string) (*Process, error) {
	return c.start("manager", "manager", slices.Concat([]string{"--metrics-address=0", "--health-address=0"}, flags))
}

// StartProber starts a node's prober on free ports, and creates the Node if there is none.
func (c *Cluster) StartProber(ctx context.Context, node string, flags ...string) (*Process, error) {
	if err := c.AddNode(ctx, node); err != nil {
		return nil, err
	}
	return c.start("prober", node, slices.Concat([]string{"--node-name=" + node, "--listen=127.0.0.1:0", "--http-address=127.0.0.1:0"}, flags))
}

// AddNode creates a Node if there is none.
func (c *Cluster) AddNode(ctx context.Context, name string) error {
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1.Node{Name: name}))
}

func (c *Cluster) start(program, label string, flags []string) (*Process, error) {
	log := filepath.Join(c.Dir, fmt.Sprintf("%.40s.%d.log", label, len(c.processes)))
	path := Program(program)
	if c.Bin != "" {
		path = filepath.Join(c.Bin, program)
	}
	p, err := Start(log, path, slices.Concat([]string{"--kubeconfig=" + c.Kubeconfig}, flags)...)
	if err == nil {
		c.processes = append(c.processes, p)
	}
	return p, err
}

// Program is the path of one of the programs that `make build` makes, or of its copy in PEERWATCH_BIN.
func Program(name string) string {
	if dir := os.Getenv("PEERWATCH_BIN"); dir != "" {
		return filepath.Join(dir, name)
	}
	return filepath.Join(apiserver.Root(), "bin", name)
}

// Peer reads a Peer.
func (c *Cluster) Peer(ctx context.Context, name string) (*v1alpha1.Peer, error) {
	peer := &v1alpha1.Peer{}
	return peer, c.Client.Get(ctx, client.ObjectKey{Name: name}, peer)
}

// GetNodeState reads what is on a Node.
func (c *Cluster) GetNodeState(ctx context.Context, name string) (nodestate.State, error) {
	node := &corev1.Node{}
	err := c.Client.Get(ctx, client.ObjectKey{Name: name}, node)
	return nodestate.GetCurrent(node), err
}

// Logs returns what every process has written.
func (c *Cluster) Logs() string {
	var all strings.Builder
	for _, p := range c.processes {
		all.WriteString("--- " + filepath.Base(p.log) + "\n" + p.Log())
	}
	return all.String()
}

// KillAll ends every process that this cluster started.
func (c *Cluster) KillAll() {
	for _, p := range c.processes {
		p.Kill()
	}
}

// Reset also deletes all Nodes, Peers and observations, so that the API server can serve another cluster.
func (c *Cluster) Reset(ctx context.Context) error {
	c.KillAll()
	return errors.Join(
		c.Client.DeleteAllOf(ctx, &v1alpha1.PeerObservation{}),
		c.Client.DeleteAllOf(ctx, &v1alpha1.Peer{}),
		c.Client.DeleteAllOf(ctx, &corev1.Node{}),
	)
}
