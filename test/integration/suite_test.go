// Package integration runs the real programs, under their generated roles, beside one real API server.
package integration

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/local"
)

func TestIntegration(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Integration")
}

var (
	ctx        = context.Background()
	buildFlags []string

	server                   *apiserver.Server
	api                      client.WithWatch
	bin, asManager, asProber string

	cluster *local.Cluster
	// probers holds the latest prober of each node, and managerURL is where the latest manager serves its metrics.
	probers    map[string]*local.Process
	managerURL string
)

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	server = must(apiserver.Start())
	DeferCleanup(server.Stop)
	api, bin = server.Client, filepath.Join(server.Dir, "bin")
	Expect(server.InstallAccounts(ctx)).To(Succeed())
	asManager, asProber = must(server.KubeconfigFor(ctx, "manager")), must(server.KubeconfigFor(ctx, "prober"))
	Expect(local.Build(bin, []string{"manager", "prober"}, buildFlags...)).To(Succeed())
})

// The specs of an Ordered container share one cluster. Any other has its own.
var _ = BeforeEach(OncePerOrdered, func() {
	cluster, probers = local.New(server), map[string]*local.Process{}
	cluster.Bin = bin
})

var _ = AfterEach(OncePerOrdered, func() {
	Expect(cluster.Reset(ctx)).To(Succeed())
	Expect(api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace("default"), client.GracePeriodSeconds(0))).To(Succeed())
	Expect(api.DeleteAllOf(ctx, &eventsv1.Event{}, client.InNamespace("default"))).To(Succeed())
})

// faultInLog matches from the line that shows a fault, because Gomega prints only the start of a long value.
var faultInLog = regexp.MustCompile(`.*(?:DATA RACE|panic|is forbidden|is invalid)(?s:.*)`)

var _ = JustAfterEach(func() {
	logs := cluster.Logs()
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Println(logs, must(kubectl("get", "peerwatch")))
	}
	Expect(faultInLog.FindString(logs)).To(BeEmpty())
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func startManager(flags ...string) *local.Process {
	GinkgoHelper()
	address := freeAddress()
	managerURL = "http://" + address
	return must(cluster.StartManager(slices.Concat([]string{"--kubeconfig=" + asManager, "--metrics-address=" + address}, flags)...))
}

func startProber(node string, flags ...string) {
	GinkgoHelper()
	probers[node] = must(cluster.StartProber(ctx, node, slices.Concat([]string{"--kubeconfig=" + asProber}, flags)...))
}

// join starts a prober on each node and waits until all are proven.
func join(nodes ...string) {
	GinkgoHelper()
	for _, node := range nodes {
		startProber(node)
	}
	awaitProven(nodes...)
}

func kubectl(args ...string) (string, error) {
	cmd := exec.Command(server.ControlPlane.KubectlPath, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+server.Kubeconfig, "KUBECACHEDIR="+filepath.Join(server.Dir, "cache"))
	out, err := cmd.CombinedOutput()
	return string(out), err
}
