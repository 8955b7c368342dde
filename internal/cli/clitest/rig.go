// Package clitest gives the plugin's tests real verdicts: the manager from bin/
// evaluates real detectors, on a real API server, over a network that can be broken.
package clitest

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	clusterstore "github.com/peerwatch/peerwatch/internal/prober/cluster"
	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/local"
	"github.com/peerwatch/peerwatch/test/proberpool"
)

// Namespace holds the Lease and all pods.
const Namespace = "default"

var server *apiserver.Server

// Main runs a package's tests beside one API server.
func Main(m *testing.M) {
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	var err error
	if server, err = apiserver.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = server.Stop() }() // the tests' outcome stands
	m.Run()
}

// Rig is one test's cluster. It begins and ends empty.
type Rig struct {
	*local.Cluster
	*gomega.WithT
	T   testing.TB
	Ctx context.Context
	// Probing is read by Start. It is about three times as quick as the default.
	Probing detector.Config

	pool  *proberpool.Pool
	fault atomic.Pointer[Fault]
	halt  context.CancelFunc
}

// New returns a rig with nothing running.
func New(t testing.TB) *Rig {
	r := &Rig{Cluster: local.New(server), WithT: gomega.NewWithT(t), T: t, Ctx: t.Context(), Probing: detector.DefaultConfig(), halt: func() {}}
	r.SetDefaultEventuallyTimeout(2 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	r.Probing.Interval, r.Probing.Jitter, r.Probing.AttemptGap = 300*time.Millisecond, 30*time.Millisecond, 40*time.Millisecond
	r.Probing.Refresh, r.Probing.Rate = time.Second, 1000
	t.Cleanup(r.empty)
	return r
}

func (r *Rig) empty() {
	r.Stop()
	ctx := context.Background() // the test's own has ended by now
	// Deleting a prober pool can outlast the API server's minute for one request.
	r.Eventually(func() error { return r.Reset(ctx) }, 10*time.Minute).Should(gomega.Succeed())
	for _, kind := range []client.Object{
		&corev1.Pod{}, &corev1.Event{}, &coordinationv1.Lease{}, &appsv1.DaemonSet{},
		&appsv1.Deployment{}, &appsv1.StatefulSet{}, &batchv1.Job{}, &batchv1.CronJob{},
		&admissionv1.ValidatingAdmissionPolicyBinding{}, &admissionv1.ValidatingAdmissionPolicy{},
	} {
		r.Expect(r.Client.DeleteAllOf(ctx, kind, client.InNamespace(Namespace), client.GracePeriodSeconds(0),
			client.PropagationPolicy(metav1.DeletePropagationBackground))).To(gomega.Succeed())
	}
}

// Start runs the manager and a prober for each name, and waits until all are proven.
func (r *Rig) Start(names []string, managerFlags ...string) {
	ctx, halt := context.WithCancel(r.Ctx)
	r.halt, r.pool = halt, proberpool.Start(ctx)
	r.pool.SetDropRule(r.shouldDrop)
	api := rest.CopyConfig(r.Config)
	api.UserAgent = "peerwatch-prober"
	for i, name := range names {
		r.Node(name)
		r.Pod(cluster.Prober, name)
		endpoint := netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 42, byte(i), 7}), 7947) // never dialled
		store, err := clusterstore.New(api, name, slog.New(slog.DiscardHandler))
		r.Expect(err).NotTo(gomega.HaveOccurred())
		r.Expect(r.pool.Add(ctx, proberpool.Prober{Config: r.Probing, Store: faultyStore{store, name, &r.fault}, Endpoint: endpoint, MaxPacket: maxPacket})).To(gomega.Succeed())
	}
	rounds := func(n time.Duration) string { return (n * r.Probing.Interval).String() }
	_, err := r.StartManager(append([]string{
		"--leader-election-namespace=" + Namespace, "--leader-lease=5m", "--leader-renew-deadline=4m", "--prober-namespace=" + Namespace,
		"--round-interval=" + rounds(1), "--refresh-interval=" + r.Probing.Refresh.String(),
		"--settle=" + rounds(4), "--inquiry-wait=" + rounds(6), "--degraded-after=" + rounds(4), "--absent-after=" + (6 * r.Probing.Refresh).String(),
	}, managerFlags...)...)
	r.Expect(err).NotTo(gomega.HaveOccurred())
	observing := slices.Contains(managerFlags, "--observe-only")
	for _, name := range names {
		r.Eventually(func() (bool, error) {
			peer, err := r.Peer(ctx, name)
			on, _ := r.GetNodeState(ctx, name)
			return peer.Status.Proven && (observing || local.Ready(on)), err
		}).Should(gomega.BeTrue(), r.Logs)
	}
}

// Stop ends the manager and the probers at once, so that every object stays as it is.
func (r *Rig) Stop() {
	r.KillAll()
	r.halt()
	if r.pool != nil {
		r.pool.Wait()
	}
}

// Break replaces the network's fault.
func (r *Rig) Break(fault Fault) { r.fault.Store(&fault) }

func (r *Rig) shouldDrop(p proberpool.Packet) bool {
	fault := r.fault.Load()
	return fault != nil && fault.Drop != nil && fault.Drop(Packet{string(p.From), string(p.To), p.Size})
}

// PowerOff is the fault of a dead machine.
func PowerOff(name string) Fault {
	return Fault{Drop: func(p Packet) bool { return p.Touches(name) }, APIDisconnected: []string{name}}
}

// SetBackend changes what a peer says of its GPUs and models.
func (r *Rig) SetBackend(name string, backend membership.Backend) {
	r.pool.SetBackend(membership.Name(name), backend)
}

// WaitForNodeState waits for a Node's marks.
func (r *Rig) WaitForNodeState(node string, expected func(nodestate.State) bool) {
	r.T.Helper()
	r.Eventually(r.GetNodeState).WithArguments(r.Ctx, node).Should(gomega.Satisfy(expected), r.Logs)
}
