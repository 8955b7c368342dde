//go:build linux && e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// ownFaultSpecs break peerwatch itself, or the API that it stands on.
func ownFaultSpecs(l *lab) {
	It("a deleted prober pod comes back at a new address, with a new epoch and no transition", func() {
		before := l.peer(gpu2).Status
		Expect(l.api.Delete(ctx, l.proberOn(gpu2))).To(Succeed())
		Eventually(func() int64 { return l.peer(gpu2).Status.AcceptedEpoch }).Should(Equal(before.AcceptedEpoch + 1))
		measured("new epoch accepted", time.Since(l.began))
		Expect(l.peer(gpu2).Status.Endpoint).NotTo(Equal(before.Endpoint))
		Expect(l.peer(gpu2).Status.PublicKey).NotTo(Equal(before.PublicKey))
	})

	It("a prober crash-loops: SUSPECT, never INACTIVE, no taint, nothing evicted", func() {
		eager := l.launch(deploymentFile, "eager", gpu1, func(t *corev1.PodTemplateSpec) { t.Annotations[v1alpha1.AnnotationEvictAfter] = "1s" })
		pod := eager.awaitRunning(Equal(gpu1))
		l.victims = []string{gpu1}
		defer l.crashLoop(gpu1)()
		l.awaitReason(gpu1, v1alpha1.ReasonProberDown)
		l.awaitCause(gpu1, "ProberDown")
		l.neverInactive(gpu1)
		l.expectUndisturbed(pod)
	})

	It("most probers crash-loop: nobody is demoted", full, func() {
		defer l.crashLoop(gpuNodes...)()
		for _, name := range gpuNodes {
			l.awaitReason(name, v1alpha1.ReasonMostProbersDown)
		}
		l.awaitEvent(string(v1alpha1.ReasonMostProbersDown))
		time.Sleep(shortHold + quiet)
	})

	It("the leader is killed in a dead hold: the next one serves the rest of it", func() {
		leader, before := must(l.leader()), must(l.lease())
		l.inject(fault.PowerLoss(gpu3), gpu3)
		l.awaitChange(gpu3, "Peer SUSPECT")
		l.killContainer(leader)
		killed := time.Now()

		inactive := l.awaitChange(gpu3, "Peer INACTIVE")
		Eventually(l.lease).ShouldNot(HaveField("HolderIdentity", before.HolderIdentity))
		tookOver := must(l.lease()).AcquireTime.Time
		measured("without a leader", tookOver.Sub(killed))
		Expect(killed.Sub(l.began)+max(0, inactive.Sub(tookOver))).To(BeNumerically(">=", shortHold), "time with no leader must not count")
		Expect(l.changesTo(gpu3, "Peer ")).To(HaveLen(2), "SUSPECT, then INACTIVE")
	})

	It("the leader's node dies: the standby taints it, and the old leader steps down on its return", full, func() {
		old := must(l.leader())
		node := old.Spec.NodeName
		l.inject(fault.PowerLoss(node), node)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node)
		l.heal()
		Eventually(l.pods).WithArguments(component("manager")).Should(ContainElement(And(HaveField("UID", old.UID),
			HaveField("Status.ContainerStatuses", ConsistOf(HaveField("RestartCount", BeNumerically(">", old.Status.ContainerStatuses[0].RestartCount)))))))
	})

	DescribeTable("the API server is gone", func(outage time.Duration) {
		restarts := func() (n int32) {
			for _, pod := range l.pods(client.InNamespace(l.namespace)) {
				n += pod.Status.ContainerStatuses[0].RestartCount
			}
			return n
		}
		before := restarts()
		l.inject(fault.APIOutage())
		time.Sleep(outage)
		Expect(l.Heal(ctx)).To(Succeed())
		back := time.Now()
		Eventually(l.lease).Should(HaveField("RenewTime.Time", BeTemporally(">", back)))
		measured("a leader again", time.Since(back))
		time.Sleep(quiet)
		l.awaitCalm()
		Expect(restarts()).To(BeNumerically("<=", before+1), "the leader steps down by restarting, and no health check kills anything")
	},
		Entry("for longer than a dead hold and a lease: no transition", 15*time.Second),
		Entry("for longer than a liveness probe allows: no transition", full, 90*time.Second),
	)
}

// crashLoop gives prober pods an image that lacks their program. The DaemonSet leaves them so, until mend replaces them.
func (l *lab) crashLoop(nodes ...string) (mend func()) {
	var pods []*corev1.Pod
	for _, node := range nodes {
		pods = append(pods, l.proberOn(node))
	}
	for _, pod := range pods {
		broken := pod.DeepCopy()
		broken.Spec.Containers[0].Image = cluster.PauseImage
		Expect(l.api.Patch(ctx, broken, client.StrategicMergeFrom(pod))).To(Succeed())
	}
	l.began = time.Now()
	return func() {
		for _, pod := range pods {
			Expect(l.api.Delete(ctx, pod)).To(Succeed())
		}
	}
}
