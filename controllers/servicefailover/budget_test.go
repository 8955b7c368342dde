package servicefailover

import (
	"context"
	"errors"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

// createBudget covers the namespace's pods, and keeps its status as the disruption controller would.
func createBudget(desiredHealthy int32, policy policyv1.UnhealthyPodEvictionPolicyType) {
	GinkgoHelper()
	budget := &policyv1.PodDisruptionBudget{Namespace: namespace, Name: "web", Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, UnhealthyPodEvictionPolicy: &policy,
	}}
	Expect(api.Create(ctx, budget)).To(Succeed())
	updateStatus := func(ctx context.Context) {
		var pods corev1.PodList
		if api.List(ctx, &pods, client.InNamespace(budget.Namespace)) != nil {
			return
		}
		var healthyCount int32
		for i := range pods.Items {
			if pods.Items[i].DeletionTimestamp == nil && readiness.IsReady(&pods.Items[i]) {
				healthyCount++
			}
		}
		_ = api.Status().Patch(ctx, budget, mergePatch( // repeated in 20 ms
			`{"status":{"observedGeneration":1,"expectedPods":6,"desiredHealthy":%d,"currentHealthy":%d,"disruptionsAllowed":%d}}`,
			desiredHealthy, healthyCount, max(healthyCount-desiredHealthy, 0)))
	}
	updateStatus(ctx)
	running, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	go wait.UntilWithContext(running, updateStatus, 20*time.Millisecond)
}

func evictAsDrain(pod *corev1.Pod) error {
	return api.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
}

var _ = Describe("With two of six replicas withdrawn, a disruption budget", func() {
	var controller *Controller
	var first, second *corev1.Pod
	BeforeEach(func() {
		first, second = createPod("a"), createPod("a")
		createService(corev1.ServiceSpec{}, first, second, createPod("b"), createPod("b"), createPod("c"), createPod("c"))
		setReason("a", v1alpha1.ReasonUnreachable)
		controller, _ = startController()
		waitForState(withdrawn, first, second)
	})
	evict := func(pod *corev1.Pod) error {
		Expect(api.Get(ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
		post := func() error { return api.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{}) }
		err := post()
		if apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
			return controller.RetryEviction(ctx, pod, err, post)
		}
		return err
	}
	beRefused := MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests")

	It("that allows one disruption lets one go, and the other once a replacement is Ready", func() {
		createBudget(5, policyv1.IfHealthyBudget)
		Expect(evict(first)).To(Succeed())
		Expect(getPodState(second)).To(Equal(withdrawn))
		Expect(evict(second)).To(beRefused)
		createPod("b")
		Eventually(evict).WithArguments(second).Should(Succeed())
	})

	It("whose eviction fails after a restoration backs off, and delays no other budget", func() {
		createBudget(5, policyv1.IfHealthyBudget)
		refusal, attemptCount := errors.New("refused"), 0
		failEviction := func() error {
			attemptCount++
			return refusal
		}
		Expect(api.Get(ctx, client.ObjectKeyFromObject(first), first)).To(Succeed())
		for range 2 {
			Expect(controller.RetryEviction(ctx, first, refusal, failEviction)).To(MatchError(refusal))
		}
		Expect(attemptCount).To(Equal(1))
		Expect(controller.isBackingOff("another-budget")).To(BeFalse())
		fakeClock.SetTime(fakeClock.Now().Add(minBudgetBackoff))
		Expect(evict(first)).To(Succeed())
	})

	It("that allows none refuses, and no pod is restored for it", func() {
		createBudget(6, policyv1.IfHealthyBudget)
		Expect(api.Get(ctx, client.ObjectKeyFromObject(second), second)).To(Succeed())
		version := second.ResourceVersion
		Expect(evict(first)).To(beRefused)
		Expect(api.Get(ctx, client.ObjectKeyFromObject(second), second)).To(Succeed())
		Expect(second.ResourceVersion).To(Equal(version))
	})

	It("refuses once Kubernetes shows the Node as not Ready, as it would without the withdrawal", func() {
		createBudget(5, policyv1.IfHealthyBudget)
		Expect(api.Status().Patch(ctx, &corev1.Node{Name: "a"}, mergePatch(`{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`))).To(Succeed())
		Eventually(controller.getNode).WithArguments(ctx, "a").ShouldNot(Satisfy(nodestate.IsKubeletReady))
		Expect(evict(first)).To(beRefused)
	})

	Context("on a cordoned node that still reports", func() {
		setCordoned := func(cordoned bool) {
			GinkgoHelper()
			Expect(api.Patch(ctx, &corev1.Node{Name: "a"}, mergePatch(`{"spec":{"unschedulable":%t}}`, cordoned))).To(Succeed())
		}
		BeforeEach(func() {
			setReason("a", v1alpha1.ReasonIsolated)
			if first.Name > second.Name { // the API server lists pods by name
				first, second = second, first
			}
		})

		It("lets a drain evict one pod at a time", func() {
			createBudget(5, policyv1.IfHealthyBudget)
			Expect(evictAsDrain(second)).To(beRefused)
			setCordoned(true)
			waitUntilKept(first, v1alpha1.ReasonNeededByDrain)
			Eventually(evictAsDrain).WithArguments(second).Should(Succeed())
			Expect(evictAsDrain(first)).To(beRefused)
			createPod("b")
			fakeClock.SetTime(fakeClock.Now().Add(resyncInterval))
			waitForState(withdrawn, first)
			Eventually(evictAsDrain).WithArguments(first).Should(Succeed())
		})

		It("lets a drain evict a pod that is unhealthy by itself, although that needs every other pod of the node", func() {
			createBudget(5, policyv1.IfHealthyBudget)
			Expect(setPodCondition(second, corev1.ContainersReady, corev1.ConditionFalse)).To(Succeed())
			setCordoned(true)
			waitUntilKept(first, v1alpha1.ReasonNeededByDrain)
			Eventually(evictAsDrain).WithArguments(second).Should(Succeed())
			fakeClock.SetTime(fakeClock.Now().Add(resyncInterval))
			setReason("a", v1alpha1.ReasonReceivesNothing) // enqueues the node
			waitForState(withdrawn, first)
		})

		It("has its pod withdrawn again when the node is uncordoned", func() {
			createBudget(5, policyv1.IfHealthyBudget)
			setCordoned(true)
			waitUntilKept(first, v1alpha1.ReasonNeededByDrain)
			setCordoned(false)
			waitForState(withdrawn, first, second)
		})

		DescribeTable("restores no pod", func(desiredHealthy int, policy policyv1.UnhealthyPodEvictionPolicyType, reason v1alpha1.Reason) {
			createBudget(int32(desiredHealthy), policy)
			setReason("a", reason)
			Eventually(func() string { return controller.getPeer(ctx, "a").Status.Reason }).Should(BeEquivalentTo(reason))
			setCordoned(true)
			expectStateStays(withdrawn, first)
		},
			Entry("if the other nodes satisfy it", 4, policyv1.IfHealthyBudget, v1alpha1.ReasonIsolated),
			Entry("if it allows no disruption", 6, policyv1.IfHealthyBudget, v1alpha1.ReasonIsolated),
			Entry("if it always allows unhealthy pods to go", 5, policyv1.AlwaysAllow, v1alpha1.ReasonIsolated),
			Entry("once the node has stopped reporting", 5, policyv1.IfHealthyBudget, v1alpha1.ReasonUnreachable),
		)
	})

	It("that always allows unhealthy pods to go lets both go", func() {
		createBudget(5, policyv1.AlwaysAllow)
		Expect(evict(first)).To(Succeed())
		Expect(evict(second)).To(Succeed())
	})
})

var _ = Describe("With two isolated nodes under one disruption budget", func() {
	var pods []*corev1.Pod
	var working *corev1.Pod
	var slice *discoveryv1.EndpointSlice
	var stop func()
	cordon := func(nodes ...string) {
		GinkgoHelper()
		for _, name := range nodes {
			Expect(api.Patch(ctx, &corev1.Node{Name: name}, mergePatch(`{"spec":{"unschedulable":true}}`))).To(Succeed())
		}
	}
	BeforeEach(func() {
		pods = []*corev1.Pod{createPod("a"), createPod("a"), createPod("b"), createPod("b")}
		working = createPod("c")
		createService(corev1.ServiceSpec{}, append(pods, working, createPod("c"))...)
		var list discoveryv1.EndpointSliceList
		Expect(api.List(ctx, &list, client.InNamespace(namespace))).To(Succeed())
		slice = &list.Items[0]
		setReason("a", v1alpha1.ReasonIsolated)
		setReason("b", v1alpha1.ReasonIsolated)
		_, stop = startController()
		waitForState(withdrawn, pods...)
	})

	DescribeTable("a drain evicts one pod at a time", func(drained string, cordoned ...string) {
		createBudget(5, policyv1.IfHealthyBudget)
		remaining := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != drained })
		evictAny := func() bool {
			index := slices.IndexFunc(remaining, func(pod *corev1.Pod) bool { return evictAsDrain(pod) == nil })
			if index >= 0 {
				remaining = slices.Delete(remaining, index, index+1)
			}
			return index >= 0
		}
		// In a cluster each withdrawal changes an EndpointSlice, which has the nodes evaluated again.
		changeSlice := func() {
			Expect(api.Patch(ctx, slice, mergePatch(`{"metadata":{"labels":{"change":%q}}}`, rand.String(8)))).To(Succeed())
		}
		evictInItsTurn := func() {
			GinkgoHelper()
			pollCount := 0
			Eventually(func() bool {
				if pollCount++; pollCount%20 == 0 {
					fakeClock.SetTime(fakeClock.Now().Add(drainTurn))
				}
				changeSlice()
				return evictAny()
			}).WithPolling(100 * time.Millisecond).Should(BeTrue())
		}
		Expect(evictAny()).To(BeFalse())
		cordon(cordoned...)
		evictInItsTurn()
		// No further eviction is possible, so every pod of the isolated nodes is withdrawn again.
		changeSlice()
		Eventually(func() (budget policyv1.PodDisruptionBudget, err error) {
			err = api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "web"}, &budget)
			return budget, err
		}).Should(HaveField("Status.CurrentHealthy", BeEquivalentTo(2)))
		Consistently(evictAny).Should(BeFalse())
		Expect(evictAsDrain(working)).To(MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests"))
		createPod("c")
		evictInItsTurn()
	},
		Entry("if only the drained node is cordoned", "a", "a"),
		Entry("from the first of two cordoned nodes", "a", "a", "b"),
		Entry("from the second of two cordoned nodes", "b", "a", "b"),
	)

	It("the cordon of both permits no eviction of a working pod", func() {
		createBudget(5, policyv1.IfHealthyBudget)
		cordon("a", "b")
		Eventually(func() int {
			return len(slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return must(getPodState(pod)) != serving }))
		}).Should(Equal(3))
		Consistently(evictAsDrain).WithArguments(working).Should(MatchError(apierrors.IsTooManyRequests, "IsTooManyRequests"))
	})

	It("the cordon of a healthy node restores no pod", func() {
		createBudget(5, policyv1.IfHealthyBudget)
		cordon("c")
		for _, pod := range pods {
			expectStateStays(withdrawn, pod)
		}
	})

	It("a simultaneous evaluation keeps no more pods than the budget needs", func() {
		createBudget(3, policyv1.IfHealthyBudget)
		stop()
		cordon("a", "b") // a new leader evaluates both nodes at once
		startController()

		countRestoredPods := func() (count int) {
			for _, pod := range pods {
				if slices.Contains(must(getEventReasons(pod)), v1alpha1.ReasonRestoredToServices) {
					count++
				}
			}
			return count
		}
		Eventually(countRestoredPods).ShouldNot(BeZero())
		Consistently(countRestoredPods).Should(Equal(1))
	})
})
