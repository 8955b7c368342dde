//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/peerwatch/peerwatch/hack/image/goimage"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/lan"
)

const (
	startTimeout = 5 * time.Minute
	ownPackage   = "github.com/peerwatch/peerwatch/test/cluster"
)

var requiredPrograms = []string{
	"go", "ip", "bridge", "nft", "iptables", "conntrack", "nsenter", "unshare", "containerd", "ctr", "runc",
	"kine", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy",
}

// Options describes a cluster.
type Options struct {
	// Name must be unique on this machine. The default is random.
	Name string
	// Nodes are the Node names. The first is labelled as the control plane's, as a k3s server is.
	Nodes []string
	// Servers is how many of the first nodes each run etcd and a control plane, as in k3s's high-availability
	// layout. With zero, one control plane runs on kine, on a host that is no Node.
	Servers int
}

// Cluster is a running cluster.
type Cluster struct {
	lan           *lan.LAN
	controlPlanes []*controlPlane
	nodes         []*Node
	config        *rest.Config
	core          corev1client.CoreV1Interface

	faultMutex sync.Mutex
	// undoStack holds one function for each node fault in force, oldest first.
	undoStack []undoFunc
}

// Start returns once every node can take pods; ctx bounds only that. On failure it leaves nothing behind,
// and its error ends with the daemons' last lines.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	// Nodes come first, so that the nth has the address that ends in n.
	network, err := lan.Start(ctx, lan.Options{Name: opts.Name, Hosts: append(slices.Clone(opts.Nodes), fault.ControlPlane)})
	if err != nil {
		return nil, err
	}
	c := &Cluster{lan: network}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	if err := c.start(ctx, opts, abort); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the cluster: %w\n%s", err, c.Logs(10)), c.Stop())
	}
	return c, nil
}

func (o Options) validate() error {
	if len(o.Nodes) == 0 {
		return errors.New("a cluster needs a node")
	}
	if o.Servers < 0 || o.Servers > len(o.Nodes) {
		return fmt.Errorf("the number of servers is %d, expected 0 to %d", o.Servers, len(o.Nodes))
	}
	for _, name := range o.Nodes {
		if problems := validation.IsDNS1123Subdomain(name); problems != nil {
			return fmt.Errorf("node name %q: %s", name, strings.Join(problems, "; "))
		}
	}
	for _, program := range requiredPrograms {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; `make e2e` installs it and sets PATH", err)
		}
	}
	return nil
}

func (c *Cluster) start(ctx context.Context, opts Options, crashed func(error)) error {
	for i, name := range opts.Nodes {
		c.nodes = append(c.nodes, newNode(c.lan.Host(name), i+1, c.Dir(), crashed))
	}
	servers, apiHost := c.nodes[:opts.Servers], c.ControlPlane()
	if len(servers) > 0 {
		apiHost = servers[0].Host
	}
	ca, err := newAuthority(c.Dir())
	if err == nil {
		err = c.connect(ca, apiHost)
	}
	if err == nil && len(servers) == 0 {
		err = c.addControlPlane(apiHost, ca, nil, crashed)
	}
	for i := 0; err == nil && i < len(servers); i++ {
		err = c.addControlPlane(servers[i].Host, ca, getEtcdArgs(servers[i], servers), crashed)
	}
	if err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.startControlPlanes(groupCtx) })
	group.Go(func() error { return c.prepareNodes(groupCtx, ca.file) })
	if err := group.Wait(); err != nil {
		return err
	}
	for _, n := range c.nodes {
		host := apiHost
		if slices.Contains(servers, n) {
			host = n.Host
		}
		if err := n.join(ca, host); err != nil {
			return err
		}
	}
	return c.awaitNodes(ctx, c.nodes[:max(opts.Servers, 1)])
}

func (c *Cluster) connect(ca *authority, apiHost *lan.Host) error {
	if err := ca.writeKubeconfig(c.Kubeconfig(), apiHost, "admin", "system:masters"); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
	if err != nil {
		return err
	}
	// Otherwise client-go keeps reloading the certificate files, and logs errors after the cluster is removed.
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	config.Dial = c.ControlPlane().Dial
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.QPS = -1 // client-side throttling would show in what tests measure
	c.config = config
	c.core, err = corev1client.NewForConfig(config)
	return err
}

func (c *Cluster) prepareNodes(ctx context.Context, caFile string) error {
	if err := goimage.Compile(ctx, c.Dir(), goimage.Spec{Packages: []string{ownPackage + "/internal/nodeinit"}}); err != nil {
		return err
	}
	if err := c.connectPodNetwork(ctx); err != nil {
		return err
	}
	if err := c.eachNode(func(n *Node) error {
		if err := n.writeConfig(caFile, c.ControlPlane().IPv4); err != nil {
			return err
		}
		return n.boot(ctx, c.getInitProgram())
	}); err != nil {
		return err
	}
	return c.ImportProgram(ctx, PauseImage, ownPackage+"/cmd/pause")
}

func (c *Cluster) getInitProgram() string { return filepath.Join(c.Dir(), "nodeinit") }

func (c *Cluster) eachNode(f func(*Node) error) error {
	var group errgroup.Group
	for _, n := range c.nodes {
		group.Go(func() error {
			if err := f(n); err != nil {
				return fmt.Errorf("node %s: %w", n.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// Stop removes the cluster, whatever faults are in force. It may be called again.
// If the process dies without it, the same clean-up follows by itself.
func (c *Cluster) Stop() error { return c.lan.Close() }

// Config is an administrator's configuration that works from this process.
// Exec and port-forward streams ignore its dialer: run kubectl through Command for those.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Kubeconfig is the path of an administrator's kubeconfig, which works on the cluster's hosts only.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.Dir(), "admin.kubeconfig") }

// Dir is a scratch directory that is removed with the cluster.
func (c *Cluster) Dir() string { return c.lan.Dir() }

// ControlPlane is the administrator's host and, without Options.Servers, the API server's. It can dial nodes and pods, without crossing the overlay.
func (c *Cluster) ControlPlane() *lan.Host { return c.lan.Host(fault.ControlPlane) }

// Nodes returns the nodes in the order of Options.Nodes.
func (c *Cluster) Nodes() []*Node { return slices.Clone(c.nodes) }

// Node returns the named node, or nil.
func (c *Cluster) Node(name string) *Node {
	if i := slices.IndexFunc(c.nodes, func(n *Node) bool { return n.Name == name }); i >= 0 {
		return c.nodes[i]
	}
	return nil
}

// Command prepares a program such as kubectl or helm to run beside the API server, as an administrator.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := c.ControlPlane().Command(ctx, program, args...)
	cache := filepath.Join(c.Dir(), "cache")
	cmd.Env = append(environ(), "KUBECONFIG="+c.Kubeconfig(), "KUBECACHEDIR="+cache, "HELM_CACHE_HOME="+cache, "HELM_CONFIG_HOME="+cache)
	return cmd
}

// environ leaves out proxy settings, since no proxy can be reached from the LAN.
func environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToLower(entry), "=")
		return strings.HasSuffix(name, "_proxy")
	})
}
