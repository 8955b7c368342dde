//go:build linux && e2e

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

var _ = Describe("Four nodes with default values", full, Ordered, ContinueOnFailure, func() {
	l := &lab{}
	BeforeAll(func() {
		l.startPackaged(fourNodes...)
		l.install()
	})
	l.guard()

	It("an upgrade and a rollback reach every live node while one is down, and its dead hold continues", func() {
		leaderNode := must(l.leader()).Spec.NodeName
		var standby corev1.Pod
		Expect(l.pods(component("manager"))).To(ContainElement(HaveField("Spec.NodeName", Not(Equal(leaderNode))), &standby))
		deadNode := standby.Spec.NodeName
		liveNodes := l.getNodesExcept(deadNode)
		l.inject(fault.PowerOff(deadNode), deadNode)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, deadNode)
		Eventually(func() *v1alpha1.Hold { return l.peer(deadNode).Status.Hold }).ShouldNot(BeNil())
		holdStart := l.peer(deadNode).Status.Hold.Since

		expectRollout := func(step string, annotations OmegaMatcher, runHelm func()) {
			epochs, started := l.getEpochs(), time.Now()
			runHelm()
			l.waitForNewEpochs(epochs, liveNodes...)
			l.waitForRollout()
			measured(step+" confirmed by doctor", time.Since(started))
			for _, name := range liveNodes {
				Expect(l.pods(client.InNamespace(l.namespace), client.MatchingFields{"spec.nodeName": name})).To(HaveEach(HaveField("Annotations", annotations)))
			}
			Expect(l.peer(deadNode).Status).To(Or(HaveField("State", v1alpha1.StateInactive), HaveField("Hold.Since", holdStart)))
		}
		expectRollout("upgrade", HaveKey("revision"), func() {
			l.runDocumentedUpgrade("--set=prober.podAnnotations.revision=second", "--set=manager.podAnnotations.revision=second")
		})
		expectRollout("rollback", Not(HaveKey("revision")), func() { l.helm("rollback") })

		l.awaitChange(deadNode, "state=INACTIVE")
		Expect(l.changesTo(deadNode, "Node ")).To(HaveEach(Satisfy(isTaintedUnreachable)))
	})

	It("every live node is tainted and the managers need a node: one starts and removes the taints", func() {
		leaderNode := must(l.leader()).Spec.NodeName
		others := l.getNodesExcept(leaderNode)
		l.inject(fault.PowerOff(others[0], others[1:]...), l.names...)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, others...)
		// With no replica left, nothing can remove the taints when the nodes return.
		l.kubectl("scale", "deployment/peerwatch-manager", "--replicas=0")
		Eventually(l.pods).WithArguments(component("manager"), client.MatchingFields{"spec.nodeName": leaderNode}).Should(BeEmpty())
		Expect(l.Heal(ctx)).To(Succeed())
		l.inject(fault.PowerOff(leaderNode))
		for _, name := range others {
			Expect(describeNodeState(l.node(name))).To(ContainSubstring(unreachableTaint))
		}

		l.kubectl("scale", "deployment/peerwatch-manager", "--replicas=2")
		for _, name := range others {
			l.awaitChange(name, "Node ready=true state=ACTIVE")
		}
		l.waitForDemotion(v1alpha1.ReasonUnreachable, leaderNode)
		runningOnLiveNode := And(HaveField("Spec.NodeName", BeElementOf(others)), HaveField("Status.Phase", corev1.PodRunning), HaveField("DeletionTimestamp", BeNil()))
		Eventually(l.pods).WithArguments(component("manager")).WithTimeout(3 * time.Minute).Should(ContainElements(runningOnLiveNode, runningOnLiveNode))
		measured("both replicas run on live nodes", time.Since(l.began))
		// A pod on a dead node stays Terminating, so this counts every placement there.
		Expect(len(l.pods(component("manager"), client.MatchingFields{"spec.nodeName": leaderNode}))).To(BeNumerically("<=", 1))
	})
})

func isTaintedUnreachable(c change) bool { return strings.Contains(c.to, unreachableTaint) }

func (l *lab) getNodesExcept(excluded string) []string {
	return slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return name == excluded })
}

// runDocumentedUpgrade runs the upgrade command of docs/install.md, which does not wait for pods.
func (l *lab) runDocumentedUpgrade(args ...string) {
	GinkgoHelper()
	l.helm("upgrade", append([]string{l.chart, "--reset-then-reuse-values"}, args...)...)
}

// getDoctorFindings ignores the exit status, which is 1 whenever a node is down.
func (l *lab) getDoctorFindings() ([]report.Finding, error) {
	out, _ := l.plugin("doctor", "--output=json")
	var diagnosis report.Diagnosis
	err := json.Unmarshal([]byte(out), &diagnosis)
	return diagnosis.Findings, err
}

// waitForRollout waits until `kubectl peers doctor` confirms that every live node runs the current release.
func (l *lab) waitForRollout() {
	GinkgoHelper()
	passes := func(check string) OmegaMatcher {
		return And(HaveField("Check", check), HaveField("Outcome", report.OK))
	}
	Eventually(l.getDoctorFindings).WithPolling(time.Second).Should(ContainElements(passes("rollout"), passes("versions"), passes("probers"), passes("controller")))
}
