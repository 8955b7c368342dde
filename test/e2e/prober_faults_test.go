//go:build linux && e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// defineProberFaultSpecs break only a prober, on a node that runs a pod that opts in to eviction.
func defineProberFaultSpecs(l *lab) {
	DescribeTable("a prober fault disturbs no workload, and why names the cause", func(node string, f fault.Fault, reason v1alpha1.Reason, duration time.Duration) {
		_, pod := l.startWorkload(node)
		l.inject(f, node)
		l.awaitChange(node, "Peer SUSPECT")
		l.awaitReason(node, reason)
		l.awaitCause(node, string(reason))
		time.Sleep(max(evictionWindow, time.Until(l.began.Add(duration))))
		l.expectUndisturbed(pod)
		l.heal()
		l.expectUndisturbed(pod)
	},
		Entry("only its UDP port is dropped", node2, fault.DropProbes(node2), v1alpha1.ReasonProbesBlocked, evictionWindow),
		Entry("it is frozen for two minutes", full, node3, fault.FreezeContainer(node3, "prober"), v1alpha1.ReasonProberUnresponsive, 2*time.Minute),
	)

	It("a prober that is throttled to 1 millicore disturbs no workload", full, func() {
		_, pod := l.startWorkload(node4)
		l.inject(fault.ThrottleContainer(node4, "prober"), node4)
		l.awaitChange(node4, "Peer SUSPECT")
		// The prober runs in bursts, so the reason can alternate between prober faults.
		Eventually(l.plugin).WithArguments("why", node4).Should(ContainSubstring("so peerwatch leaves its workloads alone"))
		time.Sleep(max(evictionWindow, time.Until(l.began.Add(time.Minute))))
		l.expectUndisturbed(pod)
		l.heal()
		l.expectUndisturbed(pod)
	})

	DescribeTable("a prober ends on a node whose kubelet does not report: undisturbed, never INACTIVE", full, func(node string, f fault.Fault, reason v1alpha1.Reason) {
		_, pod := l.startWorkload(node)
		l.inject(f, node)
		l.killContainer(l.proberOn(node))
		l.awaitChange(node, "Peer SUSPECT")
		l.awaitReason(node, reason)
		l.waitForNodeNotReady(node)
		time.Sleep(evictionWindow)
		l.awaitCause(node, string(reason))
		Expect(l.plugin("why", node)).To(ContainSubstring("Kubernetes itself shows the Node as NotReady"))
		l.expectUndisturbed(pod)
		l.heal()
		l.expectUndisturbed(pod)
	},
		Entry("the node has lost the API, and the prober restarts", node2, fault.APICut(node2), v1alpha1.ReasonProberNotRegistered),
		Entry("the kubelet has stopped, and the prober stays down", node3, fault.StopKubelet(node3), v1alpha1.ReasonProberDown),
	)

	It("a replacement prober has no image, and its node then loses the API: undisturbed", full, func() {
		_, pod := l.startWorkload(node4)
		var daemonSets appsv1.DaemonSetList
		Expect(l.api.List(ctx, &daemonSets, client.InNamespace(l.namespace), component("prober"))).To(Succeed())
		original := &daemonSets.Items[0]
		broken := original.DeepCopy()
		broken.Spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}
		broken.Spec.Template.Spec.Containers[0].Image = "localhost/missing:none"
		broken.Spec.Template.Spec.Containers[0].ImagePullPolicy = corev1.PullNever
		revert := client.RawPatch(types.MergePatchType, must(client.MergeFrom(broken).Data(original)))
		Expect(l.api.Patch(ctx, broken, client.MergeFrom(original))).To(Succeed())
		l.victims = []string{node4}
		Expect(l.api.Delete(ctx, l.proberOn(node4))).To(Succeed())
		l.awaitReason(node4, v1alpha1.ReasonProberDown)

		l.inject(fault.APICut(node4))
		l.waitForNodeNotReady(node4)
		time.Sleep(evictionWindow)
		l.expectUndisturbed(pod)
		Expect(l.api.Patch(ctx, broken, revert)).To(Succeed())
		l.heal()
		l.expectUndisturbed(pod)
	})

	It("restarting every prober at once changes nothing", func() {
		_, pod := l.startWorkload(node4)
		epochs := l.getEpochs()
		l.began = time.Now()
		Expect(l.api.DeleteAllOf(ctx, l.proberOn(node1), client.InNamespace(l.namespace), component("prober"))).To(Succeed())
		l.waitForNewEpochs(epochs, l.names...)
		measured("every new epoch accepted", time.Since(l.began))
		time.Sleep(quiet)
		l.expectUndisturbed(pod)
	})
}

func defineRestoreSpec(l *lab) {
	It("the datastore is restored from a backup older than a prober's epoch: all are proven unaided", full, func() {
		_, pod := l.startWorkload(node2)
		l.victims = []string{node2}
		Expect(l.BackUpDatastore(ctx)).To(Succeed())
		epochs, backedUpKey := l.getEpochs(), l.peer(node2).Status.PublicKey
		l.killContainer(l.proberOn(node2))
		l.waitForNewEpochs(epochs, node2)
		l.awaitCalm()

		Expect(l.RestoreDatastore(ctx)).To(Succeed())
		l.began = time.Now()
		// This reads from the API server, because the history may still hold the Peer from before the restore.
		Eventually(func(g Gomega) {
			peer := l.peer(node2).DeepCopy()
			g.Expect(l.api.Get(ctx, client.ObjectKeyFromObject(peer), peer)).To(Succeed())
			g.Expect(peer.Status).To(And(HaveField("PublicKey", Not(Equal(backedUpKey))), HaveField("Proven", true), HaveField("Tally", "3/3")))
		}).Should(Succeed())
		measured("proven again after the API returned", time.Since(l.began))
		time.Sleep(evictionWindow)
		l.awaitCalm()
		l.expectUndisturbed(pod)

		By("checking that the manager still detects a dead node")
		l.inject(fault.PowerLoss(node3), node3)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node3)
	})
}

func (l *lab) getEpochs() map[string]int64 {
	epochs := map[string]int64{}
	for _, name := range l.names {
		epochs[name] = l.peer(name).Status.AcceptedEpoch
	}
	return epochs
}

// waitForNewEpochs waits until each named peer has an accepted epoch above its entry in previous.
func (l *lab) waitForNewEpochs(previous map[string]int64, names ...string) {
	GinkgoHelper()
	for _, name := range names {
		Eventually(l.getEpochs).Should(HaveKeyWithValue(name, BeNumerically(">", previous[name])))
	}
}
