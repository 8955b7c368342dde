package servicefailover

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

var _ = It("A recovering node's ready endpoint lets the pod of a failed node be withdrawn", func() {
	pod := createReplicatedPod()
	setReason("a", v1alpha1.ReasonUnreachable)
	setReason("b", v1alpha1.ReasonIsolated)
	startController()
	waitUntilKept(pod, v1alpha1.ReasonLastEndpoint)
	setReason("b", v1alpha1.ReasonRecovering)
	waitForState(withdrawn, pod)
})

var _ = Describe("A withdrawn pod", func() {
	const gate = "example.com/gate"
	var pod *corev1.Pod
	var controller *Controller
	var stopController func()
	BeforeEach(func() {
		pod = createReplicatedPod(func(p *corev1.Pod) { p.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: gate}} })
		Expect(setPodCondition(pod, gate, corev1.ConditionTrue)).To(Succeed())
		setReason("a", v1alpha1.ReasonIsolated)
		controller, stopController = startController()
		waitForState(withdrawn, pod)
	})

	It("is Ready again as soon as its node recovers", func() {
		setReason("a", v1alpha1.ReasonProven)
		waitForState(serving, pod)
		Eventually(getStatus).WithArguments("a").Should(BeNil())
		Eventually(getEventReasons).WithArguments(pod).Should(ConsistOf(v1alpha1.ReasonWithdrawnFromServices, v1alpha1.ReasonRestoredToServices))
	})

	DescribeTable("is left to its kubelet", func(change func()) {
		change()
		setReason("a", v1alpha1.ReasonProven)
		waitForState(notReady, pod)
	},
		Entry("if a container is not ready", func() { Expect(setPodCondition(pod, corev1.ContainersReady, corev1.ConditionFalse)).To(Succeed()) }),
		Entry("if a readiness gate is closed", func() { Expect(setPodCondition(pod, gate, corev1.ConditionFalse)).To(Succeed()) }),
		Entry("if it is being deleted", func() { Expect(api.Delete(ctx, pod)).To(Succeed()) }),
		Entry("if Kubernetes shows the Node as not Ready", func() {
			Expect(api.Status().Patch(ctx, &corev1.Node{Name: "a"}, mergePatch(`{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`))).To(Succeed())
			Eventually(controller.getNode).WithArguments(ctx, "a").ShouldNot(Satisfy(nodestate.IsKubeletReady))
		}),
		Entry("if its node may have restarted", func() {
			Expect(api.Patch(ctx, &v1alpha1.Peer{Name: "a"}, mergePatch(`{"spec":{"endpointEpoch":2}}`))).To(Succeed())
			Expect(api.Status().Patch(ctx, &v1alpha1.Peer{Name: "a"}, mergePatch(`{"status":{"acceptedEpoch":2}}`))).To(Succeed())
		}),
	)

	It("returns when it becomes its Service's last endpoint, but only while its node reports", func() {
		setReason("a", v1alpha1.ReasonUnreachable)
		setReason("b", v1alpha1.ReasonUnreachable)
		expectStateStays(withdrawn, pod)
		setReason("a", v1alpha1.ReasonIsolated)
		waitUntilKept(pod, v1alpha1.ReasonLastEndpoint)
	})

	It("is released when a container stops being ready, so that its kubelet can report the recovery", func() {
		Expect(setPodCondition(pod, corev1.ContainersReady, corev1.ConditionFalse)).To(Succeed())
		fakeClock.SetTime(fakeClock.Now().Add(resyncInterval))
		waitForState(notReady, pod)
	})

	It("returns under an InService override", func() {
		Expect(api.Patch(ctx, &v1alpha1.Peer{Name: "a"}, mergePatch(`{"spec":{"override":{"mode":"InService","reason":"test"}}}`))).To(Succeed())
		waitUntilKept(pod, v1alpha1.ReasonHeldInService)
	})

	It("is released when its Peer is deleted", func() {
		Expect(api.Delete(ctx, &v1alpha1.Peer{Name: "a"})).To(Succeed())
		waitForState(notReady, pod)
	})

	It("returns when it no longer backs a Service", func() {
		Expect(api.DeleteAllOf(ctx, &discoveryv1.EndpointSlice{}, client.InNamespace(namespace))).To(Succeed())
		waitForState(serving, pod)
	})

	DescribeTable("is found by a new leader", func(expected podState, change func()) {
		stopController()
		change()
		startController()
		waitForState(expected, pod)
		expectStateStays(expected, pod)
	},
		Entry("and stays withdrawn, also before the evidence is current", withdrawn, func() { guards.evidenceStale.Store(true) }),
		Entry("after its node has recovered", serving, func() { setReason("a", v1alpha1.ReasonProven) }),
		Entry("that only observes", serving, func() { options.ObserveOnly = true }),
		Entry("that has the feature switched off", serving, func() { options.Enabled = false }),
		Entry("with its Peer and its Service gone", notReady, func() {
			Expect(api.Delete(ctx, &v1alpha1.Peer{Name: "a"})).To(Succeed())
			Expect(api.DeleteAllOf(ctx, &discoveryv1.EndpointSlice{}, client.InNamespace(namespace))).To(Succeed())
		}),
	)

	It("is released if a deposed leader withdraws it after the recovery", func() {
		setReason("a", v1alpha1.ReasonProven)
		waitForState(serving, pod)
		Eventually(getStatus).WithArguments("a").Should(BeNil())
		Expect(api.Get(ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
		Expect(readiness.Withdraw(ctx, api, pod, readiness.Cause{Reason: v1alpha1.ReasonWithdrawn})).To(Succeed())
		var slices discoveryv1.EndpointSliceList
		Expect(api.List(ctx, &slices, client.InNamespace(namespace))).To(Succeed())
		markUnready := client.RawPatch(types.JSONPatchType, []byte(`[{"op":"replace","path":"/endpoints/0/conditions/ready","value":false}]`))
		Expect(api.Patch(ctx, &slices.Items[0], markUnready)).To(Succeed())
		waitForState(notReady, pod)
	})

	It("is released by a cleanup", func() {
		stopController()
		Expect(readiness.ReleaseAll(ctx, api)).To(ConsistOf(client.ObjectKeyFromObject(pod)))
		Expect(setPodCondition(pod, corev1.PodReady, corev1.ConditionTrue)).To(Succeed())
		Expect(getPodState(pod)).To(Equal(serving))
	})
})
