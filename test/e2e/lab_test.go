//go:build linux && e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// lab is a site of our own, which may be broken at will.
type lab struct {
	site
	*cluster.Cluster
	*history
	names []string
	chart string
	// servers is cluster.Options.Servers.
	servers int

	// began is when the spec or its latest fault began, and victims are the nodes whose marks and verdicts it may change.
	began   time.Time
	victims []string
}

// start brings up a cluster that has the image, until the enclosing container ends.
func (l *lab) start(image string, names ...string) {
	l.names, l.release, l.namespace, l.began = names, "peerwatch", "peerwatch", time.Now()
	l.Cluster = must(cluster.Start(ctx, cluster.Options{Nodes: names, Servers: l.servers}))
	DeferCleanup(l.Stop)
	l.config, l.token = l.Config(), l.mountedToken
	l.command = func(ctx context.Context, program string, args ...string) *exec.Cmd {
		cmd := l.Command(ctx, program, args...)
		cmd.Dir = l.Dir() // nothing may depend on the checkout
		return cmd
	}
	l.api = must(apiserver.NewClient(l.config))
	watching, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	l.history = watchHistory(watching, l.api)
	Expect(l.Import(ctx, image)).To(Succeed())
}

// startPackaged is start with what `make image chart` wrote.
func (l *lab) startPackaged(names ...string) {
	l.start(inCheckout("dist/peerwatch.tar"), names...)
	charts := must(filepath.Glob(inCheckout("dist/peerwatch-*.tgz")))
	Expect(charts).To(HaveLen(1), "run `make chart`")
	l.chart = charts[0]
}

func (l *lab) install(args ...string) {
	GinkgoHelper()
	began := time.Now()
	l.helm("install", append([]string{l.chart, "--create-namespace", "--wait"}, args...)...)
	l.awaitCalm()
	measured("installed and all proven", time.Since(began))
}

func (l *lab) upgrade(args ...string) {
	GinkgoHelper()
	l.helm("upgrade", append([]string{l.chart, "--reuse-values", "--wait"}, args...)...)
}

// mountedToken is the very token that the kubelet gave a pod.
func (l *lab) mountedToken(pod *corev1.Pod) string {
	path := filepath.Join("/var/lib/kubelet/pods", string(pod.UID), "volumes/kubernetes.io~projected", pod.Spec.Volumes[0].Name, "token")
	return must(output(l.Node(pod.Spec.NodeName).Command(ctx, "cat", path)))
}

// guard makes each spec of a container end healed and calm, and fail if any node but its victims ever changed.
func (l *lab) guard() {
	var start time.Time
	JustBeforeEach(func() { start, l.began, l.victims = time.Now(), time.Now(), nil })
	JustAfterEach(l.explainFailure)
	AfterEach(func() {
		l.heal()
		Expect(l.since(start, func(c change) bool { return !slices.Contains(l.victims, c.name) })).To(BeEmpty(), "only %v may change", l.victims)
	})
}

func (l *lab) explainFailure() {
	if !CurrentSpecReport().Failed() || l.history == nil {
		return
	}
	for _, c := range l.since(l.began, func(change) bool { return true }) {
		GinkgoWriter.Println(c.GomegaString())
	}
	state, _ := l.command(ctx, "kubectl", "get", "nodes,peers.peerwatch.io,peerobservations,pods", "--all-namespaces", "--output=wide").CombinedOutput()
	GinkgoWriter.Println(string(state), l.Logs(12))
}

func (l *lab) inject(f fault.Fault, victims ...string) {
	GinkgoHelper()
	l.victims = append(l.victims, victims...)
	Expect(l.Inject(ctx, f)).To(Succeed())
	l.began = time.Now()
}

func (l *lab) heal() {
	GinkgoHelper()
	Expect(l.Heal(ctx)).To(Succeed())
	healed := time.Now()
	l.awaitCalm()
	if changes := l.since(healed, func(change) bool { return true }); len(changes) > 0 {
		measured("back after healing", changes[len(changes)-1].at.Sub(healed))
	}
}

// awaitCalm waits until nothing of an earlier fault is left to disturb the next.
func (l *lab) awaitCalm() {
	GinkgoHelper()
	reason, others := v1alpha1.ReasonProven, len(l.names)-1
	if others == 0 {
		reason = v1alpha1.ReasonSolo
	}
	Eventually(func(g Gomega) {
		for _, name := range l.names {
			peer, node := l.peer(name), l.node(name)
			g.Expect(peer.Status.Reason).To(BeEquivalentTo(reason), name)
			g.Expect(peer.Status.Tally).To(Equal(fmt.Sprintf("%d/%d", others, others)), name)
			g.Expect(peer.Status.Inquiry != nil && peer.Status.Inquiry.Open).To(BeFalse(), name)
			g.Expect(condition(peer, v1alpha1.ConditionLinksHealthy).Reason).To(BeEquivalentTo(v1alpha1.ReasonLinksWork), name)
			g.Expect(describeNodeState(node)).To(Equal("Node ready=true state=ACTIVE"), name)
			g.Expect(node.Spec.Taints).To(BeEmpty(), name)
		}
		for _, pod := range l.pods(client.InNamespace(l.namespace)) {
			g.Expect(pod.DeletionTimestamp).To(BeNil(), pod.Name)
			g.Expect(pod.Status.ContainerStatuses).To(ConsistOf(HaveField("Ready", true)), pod.Name)
		}
		g.Expect(l.leader()).Error().NotTo(HaveOccurred())
	}).WithPolling(250 * time.Millisecond).Should(Succeed())
}
