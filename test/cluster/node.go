//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/peerwatch/peerwatch/test/cluster/lan"
)

// The programs that a node runs directly.
const (
	initLauncher   = "unshare"
	runtimeProgram = "containerd"
	kubeletProgram = "kubelet"
	proxyProgram   = "kube-proxy"
)

// Node is one Kubernetes node. Its Host's Dial, ListenUDP and Do use the node's network.
type Node struct {
	*lan.Host
	PodCIDR netip.Prefix

	number  int
	initPID int
	daemons daemons

	mutex sync.Mutex
	// stopFuncs holds the stop function of each started daemon, by program.
	stopFuncs map[string]func()
}

func newNode(host *lan.Host, number int, clusterDir string, crashed func(error)) *Node {
	n := &Node{Host: host, number: number, PodCIDR: netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 42, byte(number), 0}), 24)}
	n.stopFuncs = map[string]func(){}
	n.daemons = daemons{command: n.Command, dir: filepath.Join(clusterDir, fmt.Sprint("node", number)), crashed: crashed}
	return n
}

// Command prepares a program to run as on the node: with its network, its processes, and its own /run,
// /var/lib and /var/log. It starts in /, and waits while the node is frozen. The Cmd's process is a parent
// of the program; for a program that takes signals and needs only the network, use Host.Command.
func (n *Node) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	enter := []string{"--target", strconv.Itoa(n.initPID), "--mount", "--pid", "--uts", "--ipc", "--cgroup", program}
	cmd := n.Host.Command(ctx, "nsenter", append(enter, args...)...)
	cmd.Env = environ()
	return cmd
}

// boot brings the node as far as it gets without the API: its namespaces and containerd.
func (n *Node) boot(ctx context.Context, initProgram string) error {
	outside := n.daemons
	outside.command = n.Host.Command
	if err := n.startDaemon(outside, initLauncher, "--mount", "--propagation=private", "--pid", "--fork", "--uts", "--ipc", initProgram, n.daemons.dir); err != nil {
		return err
	}
	if err := await(ctx, "the node's init", func(context.Context) error {
		pid, err := os.ReadFile(n.daemons.path("init.pid"))
		if err == nil {
			n.initPID, err = strconv.Atoi(string(pid))
		}
		return err
	}); err != nil {
		return err
	}
	if err := n.startDaemon(n.daemons, runtimeProgram, "--config="+n.daemons.path("containerd.toml")); err != nil {
		return err
	}
	return await(ctx, "containerd", func(ctx context.Context) error {
		return run(n.Command(ctx, "ctr", "--connect-timeout=1s", "version"))
	})
}

func (n *Node) join(ca *authority, apiHost *lan.Host) error {
	path := n.daemons.path
	if err := errors.Join(
		ca.writeKubeconfig(path("kubelet.kubeconfig"), apiHost, "system:node:"+n.Name, "system:nodes"),
		ca.writeKubeconfig(path("kube-proxy.kubeconfig"), apiHost, "system:kube-proxy", ""),
	); err != nil {
		return err
	}
	return errors.Join(n.startKubelet(), n.startProxy())
}

func (n *Node) startKubelet() error {
	path := n.daemons.path
	return n.startDaemon(n.daemons, kubeletProgram, "--config="+path("kubelet.yaml"), "--kubeconfig="+path("kubelet.kubeconfig"),
		"--hostname-override="+n.Name, "--node-ip="+n.IPv4.String(),
		// By default this label is the Node's name, which may be too long for one.
		"--node-labels=kubernetes.io/hostname="+n.hostnameLabel())
}

func (n *Node) startProxy() error {
	return n.startDaemon(n.daemons, proxyProgram, "--config="+n.daemons.path("kube-proxy.yaml"), "--hostname-override="+n.Name)
}

// startDaemon does nothing if program is running.
func (n *Node) startDaemon(launcher daemons, program string, args ...string) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.stopFuncs[program] != nil {
		return nil
	}
	stop, err := launcher.start(program, args...)
	n.stopFuncs[program] = stop
	return err
}

// stopDaemon does nothing if program is not running.
func (n *Node) stopDaemon(program string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if stop := n.stopFuncs[program]; stop != nil {
		stop()
		delete(n.stopFuncs, program)
	}
}

func (n *Node) isRunning(program string) bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.stopFuncs[program] != nil
}

func (n *Node) hostnameLabel() string {
	if content.IsLabelValue(n.Name) != nil {
		return filepath.Base(n.daemons.dir)
	}
	return n.Name
}
