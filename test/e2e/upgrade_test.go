//go:build linux && e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// The release that the working tree must be able to upgrade from.
const (
	previousCommit  = "91e6161"
	previousVersion = "0.1.0"
)

// node2 is held in service, node3 is held out of service, and node4 loses power.
var _ = Describe("An upgrade from "+previousVersion, func() {
	var (
		l          *lab
		stored     map[string]*v1alpha1.Peer
		optedInPod corev1.Pod
		started    time.Time
	)
	JustAfterEach(func() { l.explainFailure() })

	BeforeEach(func() {
		l = &lab{}
		source := buildPreviousRelease()
		l.startPackaged(fourNodes...)
		Expect(l.Import(ctx, filepath.Join(source, "dist/peerwatch.tar"))).To(Succeed())
		currentChart := l.chart
		l.chart = filepath.Join(source, "charts/peerwatch")
		l.install("--set=eviction.burst=7")
		l.chart = currentChart

		optedInPod = l.launch(jobFile, "opted-in", node1, usePauseImage).awaitRunning(Equal(node1))
		l.kubectl("patch", "pwp", node2, "--type=merge", "--patch", `{"metadata":{"labels":{"rack":"a"}},"spec":{"override":{"mode":"InService","reason":"kept"}}}`)
		must(l.plugin("hold", node3, "--reason=kept"))
		l.awaitChange(node3, "Peer ACTIVE Ready=False")
		l.awaitChange(node3, v1alpha1.TaintHeld)
		stored = map[string]*v1alpha1.Peer{"studio": l.enrollPeer("studio")}
		for _, name := range l.names {
			stored[name] = l.peer(name)
		}
		Expect(stored[node2].Spec.Override).NotTo(BeNil())
		started = time.Now()
	})

	expectNothingLost := func() {
		GinkgoHelper()
		for name, before := range stored {
			Expect(l.peer(name)).To(And(HaveField("UID", before.UID), HaveField("Labels", before.Labels),
				HaveField("Spec.Override", before.Spec.Override), HaveField("Spec.External", before.Spec.External)), name)
		}
		Expect(must(l.leader()).Spec.Containers[0].Args).To(ContainElement("--eviction-burst=7"))
		l.expectStillRunning(optedInPod)
		// The one intended change: a hold no longer sets peerwatch.io/ready to false. The taint stays.
		Expect(l.since(started, func(c change) bool { return slices.Contains(l.getNodesExcept(node4), c.name) })).To(ConsistOf(Satisfy(func(c change) bool {
			return c.name == node3 && c.to == "Node ready=true state=ACTIVE "+v1alpha1.TaintHeld+":NoSchedule"
		})))
	}

	It("loses nothing and changes no live node, also while old and new probers run side by side", func() {
		By("keeping the old probers on two nodes")
		policy := inCheckout("test/e2e/testdata/keep-probers.yaml")
		l.kubectl("apply", "--filename", policy)
		Eventually(func() error { return l.api.Delete(ctx, l.proberOn(node3), client.DryRunAll) }).Should(MatchError(ContainSubstring("keep-probers")))
		epochs := l.getEpochs()
		l.runDocumentedUpgrade()
		l.waitForNewEpochs(epochs, node1, node2)
		Eventually(l.pods).WithArguments(component("manager")).Should(HaveEach(HaveField("Labels", Not(ContainElement(previousVersion)))))
		Eventually(l.getDoctorFindings).WithPolling(time.Second).Should(ContainElement(And(
			HaveField("Check", "rollout"), HaveField("Outcome", report.Problem), HaveField("Message", ContainSubstring(node3+" and "+node4)))))
		time.Sleep(quiet)
		for _, name := range l.names {
			Eventually(func() string { return l.peer(name).Status.Tally }).Should(Equal("3/3"), name)
		}
		Expect(l.since(started, func(c change) bool { return c.name == node4 })).To(BeEmpty())

		By("having old and new witnesses report a dead node")
		l.inject(fault.PowerLoss(node4))
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node4)
		Expect(l.Heal(ctx)).To(Succeed())
		l.awaitChange(node4, "Node ready=true state=ACTIVE")

		By("finishing the rollout")
		l.kubectl("delete", "--filename", policy)
		l.began = time.Now()
		// Each change of the DaemonSet ends its controller's back-off after the refused deletions.
		Eventually(func() map[string]int64 {
			l.kubectl("annotate", "--overwrite", "daemonset/peerwatch-prober", "example.com/retry="+time.Now().String())
			return l.getEpochs()
		}).WithPolling(time.Second).Should(HaveKeyWithValue(node3, BeNumerically(">", epochs[node3])))
		l.waitForNewEpochs(epochs, node4)
		l.waitForRollout()
		time.Sleep(quiet)
		Expect(l.changesTo(node4, "")).To(BeEmpty())
		expectNothingLost()
	})

	It("replaces every live prober at once while a node is down, and that node stays tainted", full, func() {
		l.inject(fault.PowerOff(node4))
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node4)
		epochs, upgradeStart := l.getEpochs(), time.Now()
		l.runDocumentedUpgrade()
		l.waitForNewEpochs(epochs, l.getNodesExcept(node4)...)
		l.waitForRollout()
		measured("upgrade confirmed by doctor", time.Since(upgradeStart))
		l.awaitChange(node4, "state=INACTIVE")
		Expect(l.changesTo(node4, "Node ")).To(HaveEach(Satisfy(isTaintedUnreachable)))
		expectNothingLost()
	})
})

// buildPreviousRelease returns a directory with the source and the image of previousCommit. It needs the git history.
func buildPreviousRelease() string {
	GinkgoHelper()
	directory := GinkgoT().TempDir()
	archive := filepath.Join(directory, "source.tar")
	// The tests run as root, which git refuses in a checkout that another user owns.
	must(output(exec.Command("git", "-c", "safe.directory="+inCheckout("."), "-C", inCheckout("."), "archive", "--output="+archive, previousCommit)))
	must(output(exec.Command("tar", "--extract", "--file="+archive, "--directory="+directory)))
	must(output(exec.Command("make", "-C", directory, "image", "VERSION="+previousVersion)))
	return directory
}
