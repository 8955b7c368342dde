package integration

import (
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/test/local"
)

var _ = Describe("An operator", Ordered, func() {
	var manager *local.Process
	override := func(name string, o *v1alpha1.Override) {
		p := must(peer(name))
		apply(p, func() { p.Spec.Override = o })
	}
	expectClean := func() {
		GinkgoHelper()
		for _, name := range []string{"a", "b", "c"} {
			Eventually(cluster.GetNodeState).WithArguments(ctx, name).Should(Satisfy(nodestate.State.IsEmpty), name)
		}
		Expect(node("c")).To(And(
			HaveField("Spec.Taints", ConsistOf(foreignTaint(0))),
			HaveField("Status.Conditions", ConsistOf(HaveField("Type", corev1.NodeReady)))))
	}
	BeforeAll(func() {
		manager = startManager(longReportTimeout)
		all := startFakeProbers("a", "b", "c")
		addTaint("c", foreignTaint(0))
		addNodeCondition("c", corev1.NodeReady, corev1.ConditionUnknown)
		store(all[0].newSignedReport(all[2], timeout), all[1].newSignedReport(all[2], timeout))
		awaitLook(suspect, "c")
	})

	It("holds a sound node out of service until the hold is removed", func() {
		longest := strings.Repeat("🔧", 256)
		override("a", &v1alpha1.Override{Mode: v1alpha1.OutOfService, Reason: longest})
		awaitLook(ready+" peerwatch.io/held:NoSchedule", "a")
		Eventually(events).WithArguments("Peer", "a").Should(ContainElement(HavePrefix("Normal HeldOutOfService: Ready is False. 🔧")))
		override("a", nil)
		awaitLook(ready, "a")
	})

	It("holds a SUSPECT node in service until the hold expires", func() {
		past, expiry := record(), metav1.NewTime(time.Now().Add(4*time.Second))
		override("c", &v1alpha1.Override{Mode: v1alpha1.InService, Reason: "known flaky link", ExpiresAt: &expiry})
		Eventually(past.looks).WithArguments("c").Should(Equal([]string{suspect, "SUSPECT true", suspect}))
		Expect(time.Now()).To(BeTemporally(">=", expiry.Truncate(time.Second)))
		Expect(past.peers.of("c")).To(ContainElement(haveCondition("Ready", metav1.ConditionTrue, "HeldInService")))
	})

	It("takes every mark off with --observe-only, and still gets verdicts", func() {
		manager.Kill()
		manager = startManager(longReportTimeout, "--observe-only")
		expectClean()
		override("b", &v1alpha1.Override{Mode: v1alpha1.OutOfService, Reason: "test"})
		awaitPeer("b", haveCondition("Ready", metav1.ConditionFalse, "HeldOutOfService"))
		Consistently(look).WithArguments("b").WithTimeout(time.Second).Should(Equal(unmarked))
	})

	It("takes every mark off with `manager cleanup`, from a node that is down too", func() {
		manager.Kill()
		manager = startManager(longReportTimeout)
		awaitLook(suspect, "c")
		manager.Kill()
		Expect(exec.Command(filepath.Join(bin, "manager"), "cleanup", "--kubeconfig="+asManager).CombinedOutput()).To(ContainSubstring("Removed marks"))
		expectClean()
	})
})
