//go:build linux && e2e

package cluster_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/internal/leftovers"
)

const (
	echoImage = "localhost/echo:1"
	// longName fits neither a network device nor a label value.
	longName = "c.rack-with-a-name-so-long-that-it-fits-no-label-value.site.example.test"
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	m.Run()
}

// fixture is a cluster with an echo pod on its first two nodes, named as they are.
type fixture struct {
	*cluster.Cluster
	core corev1client.CoreV1Interface
}

func TestCluster(t *testing.T) {
	g, name := NewWithT(t), leftovers.Name()
	c, err := cluster.Start(t.Context(), cluster.Options{Name: name, Nodes: []string{"a", "b", longName}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(c.Stop()).To(Succeed()) })
	f := fixture{c, corev1client.NewForConfigOrDie(c.Config())}

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"nodes are ready", f.nodesAreReady},
		{"pods run", f.podsRun},
		{"pod traffic crosses the overlay", f.podTrafficCrossesOverlay},
		{"link faults", f.linkFaults},
		{"frozen nodes", f.frozenNodes},
		{"API outage", f.apiOutage},
		{"container faults", f.testContainerFaults},
		{"kubelet restart", f.testKubeletRestart},
		{"power-off and boot", f.testPowerOff},
		{"datastore restore", f.testDatastoreRestore},
	} {
		if !t.Run(step.name, step.run) {
			t.Fatal(c.Logs(20))
		}
	}

	g.Expect(c.Inject(t.Context(), fault.PowerLoss("a"))).To(Succeed())
	g.Expect(c.Logs(5)).To(And(ContainSubstring("a: kubelet.log"), ContainSubstring("echo is listening")))
	g.Expect(leftovers.Of(name)).NotTo(BeEmpty())
	g.Expect(c.Stop()).To(Succeed())
	g.Expect(leftovers.Of(name)).To(BeEmpty())
}

func TestFailedStartExplainsAndLeavesNothing(t *testing.T) {
	g, name, dir := NewWithT(t), leftovers.Name(), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "containerd"), []byte("#!/bin/sh\necho out of order; exit 3\n"), 0o700)).To(Succeed())
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	_, err := cluster.Start(t.Context(), cluster.Options{Name: name, Nodes: []string{"a"}})
	g.Expect(err).To(MatchError(And(ContainSubstring("exit status 3"), ContainSubstring("out of order"))))
	g.Expect(leftovers.Of(name)).To(BeEmpty())
}

func (f fixture) nodesAreReady(t *testing.T) {
	g := NewWithT(t)
	out, err := f.Command(t.Context(), "kubectl", "get", "nodes", "--no-headers").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Count(string(out), " Ready ")).To(Equal(3), "%s", out)
	g.Expect(string(out)).To(MatchRegexp(`(?m)^a +Ready +control-plane `))
}

func (f fixture) podsRun(t *testing.T) {
	g := NewWithT(t)
	g.Expect(f.ImportProgram(t.Context(), echoImage, "./testdata/echo")).To(Succeed())
	f.runPods(t, map[string]corev1.PodSpec{
		"a":     {NodeName: "a", Containers: []corev1.Container{{Name: "main", Image: echoImage}}},
		"b":     {NodeName: "b", Containers: []corev1.Container{{Name: "echo", Image: echoImage}}},
		"pause": {Containers: []corev1.Container{{Name: "main", Image: cluster.PauseImage}}},
	})
}

func (f fixture) podTrafficCrossesOverlay(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	from, to := f.podIP(t, "a"), f.podIP(t, "b")+":8080"
	call := func() (string, error) {
		out, err := f.Command(ctx, "kubectl", "exec", "a", "--", "/echo", to).CombinedOutput()
		return string(out), err
	}
	g.Eventually(call).Should(Equal(from), "the pod's address arrives untranslated")
	g.Expect(ask(ctx, f.ControlPlane().Dial, to)).To(Equal(f.ControlPlane().IPv4.String()))

	g.Expect(f.Inject(ctx, fault.OverlayCut("b"))).To(Succeed())
	out, _ := call()
	g.Expect(out).To(ContainSubstring("i/o timeout"))
	g.Expect(f.Heal(ctx)).To(Succeed())
	g.Eventually(call).Should(Equal(from))
}

func (f fixture) frozenNodes(t *testing.T) {
	g, ctx, pod := NewWithT(t), t.Context(), f.podIP(t, "b")+":8080"
	// From the pod's own node, so that the switch has no part in it.
	call := func() (string, error) { return ask(ctx, f.Node("b").Dial, pod) }
	for _, freeze := range []fault.Fault{fault.Stall("b"), fault.PowerLoss("b")} {
		g.Expect(f.Inject(ctx, freeze)).To(Succeed())
		g.Expect(call()).Error().To(MatchError(os.ErrDeadlineExceeded))
		g.Expect(f.Node("a").Command(ctx, "ctr", "version").Run()).To(Succeed(), "other nodes run on")
		g.Expect(f.Heal(ctx)).To(Succeed())
		g.Eventually(call).ShouldNot(BeEmpty())
	}
}

func (f fixture) apiOutage(t *testing.T) {
	g, ctx, pod := NewWithT(t), t.Context(), f.podIP(t, "b")+":8080"
	g.Expect(f.Inject(ctx, fault.APIOutage())).To(Succeed())
	g.Expect(ask(ctx, f.Node("a").Dial, strings.TrimPrefix(f.Config().Host, "https://"))).Error().To(MatchError(ContainSubstring("refused")))
	g.Eventually(func() (string, error) { return ask(ctx, f.Node("a").Dial, pod) }).ShouldNot(BeEmpty(), "pods run on")
	g.Expect(f.Heal(ctx)).To(Succeed())
	g.Expect(f.podIP(t, "b")+":8080").To(Equal(pod), "the store is kept")
	f.runPods(t, map[string]corev1.PodSpec{"later": {Containers: []corev1.Container{{Name: "main", Image: cluster.PauseImage}}}})
}

func (f fixture) runPods(t *testing.T, specs map[string]corev1.PodSpec) {
	g, pods := NewWithT(t), f.core.Pods(metav1.NamespaceDefault)
	for name, spec := range specs {
		pod := &corev1.Pod{Name: name, Spec: spec}
		g.Expect(pods.Create(t.Context(), pod, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	}
	for name := range specs {
		g.Eventually(pods.Get).WithArguments(t.Context(), name, metav1.GetOptions{}).Should(HaveField("Status.Phase", corev1.PodRunning))
	}
}

func (f fixture) podIP(t *testing.T, name string) string {
	pod, err := f.core.Pods(metav1.NamespaceDefault).Get(t.Context(), name, metav1.GetOptions{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return pod.Status.PodIP
}

// ask returns what an echo pod answers.
func ask(ctx context.Context, dial func(context.Context, string, string) (net.Conn, error), address string) (string, error) {
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	if err := conn.SetDeadline(time.Now().Add(time.Second)); err != nil {
		return "", errors.Join(err, conn.Close())
	}
	answer, err := io.ReadAll(conn)
	return string(answer), errors.Join(err, conn.Close())
}
