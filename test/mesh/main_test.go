//go:build e2e && linux

// Package mesh tests gossip, discovery and external peers with real processes in network namespaces. It needs root.
package mesh

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/peerwatch/peerwatch/test/apiserver"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// expect waits patiently: times are logged, not asserted, since a loaded machine may be slow.
func expect(t *testing.T) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	g.SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	return g
}

func buildAndRun(m *testing.M) error {
	if os.Getenv("PEERWATCH_BIN") == "" {
		dir, err := os.MkdirTemp("", "peerwatch-mesh-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./cmd/...")
		build.Dir, build.Env = apiserver.Root(), append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		if err := os.Setenv("PEERWATCH_BIN", dir); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}
