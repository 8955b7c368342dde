package integration

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	podRunning = corev1.ContainerStatus{Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
	podCrashed = corev1.ContainerStatus{
		State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}},
	}
)

func proberPod(node string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: "default", Name: "prober-" + node, Labels: map[string]string{
			"app.kubernetes.io/name": "peerwatch", "app.kubernetes.io/component": "prober",
		},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "prober", Image: "peerwatch"}}},
	}
}

// setPod stands in for the DaemonSet and the kubelet.
func setPod(node string, status corev1.ContainerStatus) {
	GinkgoHelper()
	pod := proberPod(node)
	apply(pod, func() {})
	status.Name = "prober"
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
	Expect(api.Status().Update(ctx, pod)).To(Succeed())
}

func deletePod(node string) {
	GinkgoHelper()
	Expect(api.Delete(ctx, proberPod(node), client.GracePeriodSeconds(0))).To(Succeed())
}

var _ = Describe("A prober pod on a Ready Node", func() {
	nodes := []string{"a", "b", "c"}
	begin := func(flags ...string) history {
		for _, name := range nodes {
			Expect(cluster.AddNode(ctx, name)).To(Succeed())
			addNodeCondition(name, corev1.NodeReady, corev1.ConditionTrue)
			setPod(name, podRunning)
		}
		startManager(append(flags, "--prober-namespace=default")...)
		join(nodes...)
		return record()
	}

	It("is replaced with no transition and no change of label or taint", func() {
		past := begin("--prober-grace=2m")
		deletePod("c")
		probers["c"].Kill()
		awaitPeer("c", HaveField("Status.Reason", "ProberRestarting"), HaveField("Status.Tally", "0/2"))

		startProber("c")
		awaitPeer("c", HaveField("Status.AcceptedEpoch", int64(2)))
		setPod("c", podRunning)
		awaitProven(nodes...)
		past.expectUntouched(nodes...)
	})

	It("that crashes is SUSPECT with no taint, and is excused when most crash, or when none is placed", func() {
		past := begin("--dead-hold=1s", "--prober-grace=1s")
		setPod("c", podCrashed)
		probers["c"].Kill()
		awaitLook(proberFault, "c")
		Expect(peer("c")).To(HaveField("Status.Reason", "ProberDown"))
		Consistently(peer).WithArguments("c").WithTimeout(3 * time.Second).Should(HaveField("Status.Hold", BeNil()))

		setPod("b", podCrashed)
		probers["b"].Kill()
		awaitLook(ready, "c")
		Eventually(events).WithArguments("Peer", "b").Should(ContainElement(HavePrefix("Warning MostProbersDown")))
		past.expectUntouched("b")

		deletePod("c")
		Eventually(events).WithArguments("Peer", "c").Should(ContainElement(HavePrefix("Warning ProberMissing")))
		Expect(past.looks("c")).To(Equal([]string{ready, proberFault, ready}))
		past.expectUntouched("a")
	})
})
