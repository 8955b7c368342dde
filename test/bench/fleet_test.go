package bench

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/prober/cluster"
	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/local"
)

var quiet = slog.New(slog.DiscardHandler)

func init() {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}

// fleet is a real API server and the real manager, each a process, with many probers in this one.
type fleet struct {
	*local.Cluster
	*nodeWatch
	t          *testing.T
	manager    *local.Process
	managerURL string
	runner     runner
	// proberConfig is what the probers share, and traffic counts what passes over it.
	proberConfig *rest.Config
	traffic      byteCounter

	// began is when the first prober started.
	began time.Time
	names []string
	named int
	live  map[string]*member
}

// runner starts a prober, which falls silent when its context ends.
type runner func(ctx context.Context, m *member)

type member struct {
	store *store
	crash context.CancelFunc
	// table is set if the runner gives it an HTTP interface.
	table func() []byte
	// release, if set, frees what a crash leaves open.
	release func()
}

// newFleet returns once every peer is Ready.
func newFleet(t *testing.T, size int, run runner) *fleet {
	server := must(apiserver.Start())
	f := &fleet{Cluster: local.New(server), t: t, runner: run, live: map[string]*member{}}
	t.Cleanup(func() {
		for _, m := range f.live {
			m.stop()
		}
		if f.KillAll(); t.Failed() {
			logs := f.Logs()
			t.Log(logs[max(len(logs)-8000, 0):])
		}
		check(server.Stop())
	})
	f.nodeWatch = watchNodes(t, server.Config)
	// An administrator's requests would skip the API server's queues.
	check(server.InstallAccounts(t.Context()))
	f.proberConfig = must(clientcmd.BuildConfigFromFlags("", must(server.KubeconfigFor(t.Context(), "prober"))))
	f.proberConfig.QPS, f.proberConfig.Dial = -1, f.traffic.dial

	free := must(net.Listen("tcp", "127.0.0.1:0"))
	check(free.Close())
	f.managerURL = "http://" + free.Addr().String()
	var creating errgroup.Group
	creating.SetLimit(8)
	for range size {
		name := f.newName()
		creating.Go(func() error { f.createNode(name); return nil })
	}
	check(creating.Wait())
	f.began = time.Now()
	for _, name := range f.names {
		f.start(name)
		time.Sleep(rand.N(20 * time.Millisecond))
	}
	// With every Peer there, witnesses are assigned once, and the cluster is idle minutes sooner.
	until(t, "every prober has announced itself", func() bool {
		time.Sleep(time.Duration(size) * 2 * time.Millisecond)
		var peers v1alpha1.PeerList
		check(f.Client.List(t.Context(), &peers))
		return len(peers.Items) == size
	})
	f.manager = must(f.StartManager("--metrics-address="+free.Addr().String(), "--prober-namespace=default",
		"--kubeconfig="+must(server.KubeconfigFor(t.Context(), "manager"))))
	f.await(ready, f.names...)
	return f
}

func (f *fleet) newName() string {
	f.named++
	// The process number varies the witness graph from run to run.
	name := fmt.Sprintf("worker-%d-%d", os.Getpid(), f.named)
	f.names = append(f.names, name)
	return name
}

func (f *fleet) createNode(name string) {
	ctx, pod := f.t.Context(), proberPod(name)
	running := pod.Status
	check(f.Client.Create(ctx, workerNode(name)))
	check(f.Client.Create(ctx, pod))
	pod.Status = running
	check(f.Client.Status().Update(ctx, pod))
}

// deleteNode leaves the Peer and its observations to the manager: there is no garbage collector here.
func (f *fleet) deleteNode(name string) {
	check(f.Client.Delete(f.t.Context(), workerNode(name)))
	check(f.Client.Delete(f.t.Context(), proberPod(name), client.GracePeriodSeconds(0)))
}

// start runs a new prober, with a new key and epoch.
func (f *fleet) start(name string) {
	if old := f.live[name]; old != nil {
		old.stop()
	}
	ctx, crash := context.WithCancel(f.t.Context())
	m := &member{store: newStore(must(cluster.New(f.proberConfig, name, quiet))), crash: crash}
	f.live[name] = m
	f.runner(ctx, m)
}

func (m *member) stop() {
	if m.crash(); m.release != nil {
		m.release()
	}
}

// crash silences probers, and returns when.
func (f *fleet) crash(names ...string) time.Time {
	began := time.Now()
	for _, name := range names {
		f.live[name].crash()
	}
	return began
}

// replace swaps a node for one with a new name, which has no flaps against it.
func (f *fleet) replace(name string) {
	f.live[name].stop()
	delete(f.live, name)
	f.names = slices.DeleteFunc(f.names, func(n string) bool { return n == name })
	f.deleteNode(name)
	name = f.newName()
	f.createNode(name)
	f.start(name)
	f.await(ready, name)
}

// settle outlasts the evaluator's memory of the last fault, and ends at a random point in the probers' rounds.
func settle() { time.Sleep(3*time.Second + rand.N(time.Second)) }
