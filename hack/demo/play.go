package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/test/local"
)

const (
	hold   = 5 * time.Second
	victim = "gpu-3"
)

var nodes = []string{"gpu-1", "gpu-2", victim}

type demo struct {
	*local.Cluster
	probers map[string]*local.Process
}

func (d *demo) play(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	if err := d.start(ctx); err != nil {
		return err
	}

	fmt.Printf("\nKilling %s's prober without warning.\n", victim)
	killed := time.Now()
	d.probers[victim].Kill()
	if err := d.show(ctx, "Kill to taint", killed, local.Unreachable); err != nil {
		return err
	}
	if err := d.show(ctx, "Kill to INACTIVE", killed, local.Inactive); err != nil {
		return err
	}

	fmt.Printf("\nStarting %s again, on another port and so with a higher epoch.\n", victim)
	started := time.Now()
	var err error
	if d.probers[victim], err = d.StartProber(ctx, victim); err != nil {
		return err
	}
	return d.show(ctx, "Start to taint removed", started, local.Ready)
}

func (d *demo) start(ctx context.Context) (err error) {
	fmt.Printf("Starting the manager and %d probers. The dead hold is shortened from 90s to %s.\n", len(nodes), hold)
	d.probers = map[string]*local.Process{}
	for _, node := range nodes {
		if d.probers[node], err = d.StartProber(ctx, node); err != nil {
			return err
		}
	}
	if _, err := d.StartManager("--dead-hold="+hold.String(), "--leader-election-namespace=default"); err != nil {
		return err
	}
	for _, node := range nodes {
		if _, err := local.Await(ctx, d.Client, node, local.Ready); err != nil {
			return err
		}
	}
	// The kill must come at a random point of the probers' rounds, as a real one does.
	time.Sleep(2*time.Second + rand.N(time.Second))
	return d.tables(ctx)
}

func (d *demo) show(ctx context.Context, what string, since time.Time, expected func(nodestate.State) bool) error {
	at, err := local.Await(ctx, d.Client, victim, expected)
	if err != nil {
		return err
	}
	fmt.Printf("\n%s: %.2f s\n", what, at.Sub(since).Seconds())
	return d.tables(ctx)
}

func (d *demo) tables(ctx context.Context) error {
	for _, args := range [][]string{
		{"get", "peers"},
		{"get", "nodes", "-o", `custom-columns=NAME:.metadata.name,READY:.metadata.labels.peerwatch\.io/ready,TAINT:.spec.taints[*].key`},
	} {
		fmt.Printf("\n$ kubectl %s\n", strings.Join(args[:2], " "))
		kubectl := exec.CommandContext(ctx, d.ControlPlane.KubectlPath, args...)
		kubectl.Env = append(os.Environ(), "KUBECONFIG="+d.Kubeconfig, "KUBECACHEDIR="+filepath.Join(d.Dir, "cache"))
		kubectl.Stdout, kubectl.Stderr = os.Stdout, os.Stderr
		if err := kubectl.Run(); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) stay(ctx context.Context) {
	fmt.Printf("\nStill running. In another terminal:\n\n  export KUBECONFIG=%s\n  export PATH=%s:%s:$PATH\n",
		d.Kubeconfig, filepath.Dir(local.Program("kubectl-peers")), filepath.Dir(d.ControlPlane.KubectlPath))
	pid := d.probers[victim].Pid
	fmt.Printf("  kill -STOP %d     # freeze %s; kill -CONT %d thaws it\n  kubectl peers why %s\n\nCtrl-C stops it all.\n", pid, victim, pid, victim)
	<-ctx.Done()
}
