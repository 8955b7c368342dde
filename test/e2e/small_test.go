//go:build linux && e2e

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

var _ = Describe("One node", full, func() {
	l := &lab{}
	JustAfterEach(l.explainFailure)

	It("installs from a fresh clone, lifts a hold after an upgrade, and is cleaned by hand", func() {
		clone := GinkgoT().TempDir()
		must(output(exec.Command("git", "clone", "--quiet", "file://"+inCheckout("."), clone)))
		must(output(exec.Command("make", "-C", clone, "image")))
		l.start(filepath.Join(clone, "dist/peerwatch.tar"), "only")
		l.chart = filepath.Join(clone, "charts/peerwatch")
		l.install()
		l.helm("test")

		l.began = time.Now()
		must(l.plugin("hold", "only", "--reason=testing"))
		l.awaitChange("only", v1alpha1.TaintHeld)
		l.upgrade("--set=profile=relaxed")
		must(l.plugin("release", "only"))
		l.awaitCalm()

		l.helm("uninstall", "--no-hooks")
		Expect(l.marked()).NotTo(BeEmpty())
		l.run(inCheckout("bin/manager"), "cleanup")
		l.expectNoNodeState()
	})
})

var _ = Describe("Two nodes", full, Ordered, ContinueOnFailure, func() {
	l := &lab{}
	BeforeAll(func() {
		l.startPackaged("a", "b")
		l.install()
	})
	l.guard()

	It("cut from each other: nobody is demoted", func() {
		l.inject(fault.PairCut("a", "b"))
		l.awaitLinks(v1alpha1.ReasonNoMainGroup, "a", "b")
	})
	It("one of two dies, and requests to it stop", func() {
		Expect(traffic.ImportResponder(ctx, l.Cluster)).To(Succeed())
		survivor := must(l.leader()).Spec.NodeName
		s := &serviceLab{lab: l}
		_, service := s.startApp(func(*corev1.Pod, *corev1.Service) {}, l.names...)
		target := traffic.ToClusterIP(l.Node(survivor), "tcp", service)
		Eventually(target.Send).WithPolling(10 * time.Millisecond).MustPassRepeatedly(30).Should(Succeed())
		load := traffic.Start(target, 20)
		DeferCleanup(func() { load.Stop() })

		l.loseAllButLeader()
		time.Sleep(time.Until(l.began.Add(stockFailureTime + quiet)))
		failures := traffic.GetFailureTimes(load.Stop(), l.began)
		Expect(failures).NotTo(BeEmpty(), "the fault must have been felt")
		measured("the last failed request", slices.Max(failures))
		Expect(slices.Max(failures)).To(BeNumerically("<", stockFailureTime))
	})
})

var _ = Describe("Three nodes", full, Ordered, ContinueOnFailure, func() {
	l := &lab{}
	BeforeAll(func() {
		l.startPackaged("a", "b", "c")
		l.install()
	})

	Context("with the chart", func() {
		l.guard()
		It("two of three die", l.loseAllButLeader)
	})

	It("probers on IPv6 addresses prove and demote each other", func() {
		l.helm("uninstall")
		Eventually(l.pods).WithArguments(component("prober")).Should(BeEmpty())
		background := func(cmd *exec.Cmd) {
			Expect(cmd.Start()).To(Succeed())
			go func() { _ = cmd.Wait() }() // it ends with the cluster
		}
		background(l.command(ctx, inCheckout("bin/manager")))
		for _, node := range l.Nodes() {
			endpoint := fmt.Sprintf("[%s]:7947", node.IPv6)
			background(node.Host.Command(ctx, inCheckout("bin/prober"), "--kubeconfig="+l.Kubeconfig(), "--node-name="+node.Name, "--listen="+endpoint))
			Eventually(func() string { return l.peer(node.Name).Status.Endpoint }).Should(Equal(endpoint))
		}
		for _, name := range l.names {
			Eventually(func() string { return l.peer(name).Status.Tally }).Should(Equal("2/2"))
		}
		l.inject(fault.Mute("c"))
		l.waitForDemotion(v1alpha1.ReasonSendsNothing, "c")
	})
})

func (l *lab) loseAllButLeader() {
	survivor := must(l.leader()).Spec.NodeName
	dead := slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return name == survivor })
	l.inject(fault.PowerLoss(dead[0], dead[1:]...), dead...)
	l.waitForDemotion(v1alpha1.ReasonUnreachable, dead...)
	l.awaitReason(survivor, v1alpha1.ReasonSolo)
}
