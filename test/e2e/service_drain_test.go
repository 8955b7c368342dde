//go:build linux && e2e

package e2e

import (
	"maps"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

func defineDrainSpecs(s *serviceLab) {
	It("kubectl drain completes on an isolated node, and the budget is never exceeded", full, func() {
		s.kubectl("cordon", node1)
		defer s.kubectl("uncordon", node1, node4)
		app := s.startSixReplicas(policyv1.IfHealthyBudget)
		s.inject(fault.OverlayCut(node4), node4)
		Eventually(app.getServingNodes).Should(ConsistOf(node2, node2, node3, node3))
		// A drain that starts before the budget has counted the withdrawals would not be blocked.
		Eventually(func() (budget policyv1.PodDisruptionBudget, err error) {
			err = s.api.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: app.name}, &budget)
			return budget, err
		}).Should(HaveField("Status.CurrentHealthy", BeEquivalentTo(4)))

		getSnapshots := app.recordPodSnapshots()
		drainStart := time.Now()
		// The selector spares the web pod, which has no controller to replace it.
		s.kubectl("drain", node4, "--pod-selector=app="+app.name, "--timeout=2m")
		measured("the drain completes", time.Since(drainStart))
		Eventually(app.getServingNodes).Should(And(HaveLen(6), Not(ContainElement(node4))))

		Eventually(getSnapshots).Should(ContainElement(Not(ContainElement(HaveField("Spec.NodeName", node4)))), "the watch must cover the whole drain")
		for i, pods := range getSnapshots() {
			// WouldBeReady ignores withdrawals, so this counts the pods that the budget would count without peerwatch.
			Expect(countPods(pods, readiness.WouldBeReady)).To(BeNumerically(">=", 5), "healthy pods in snapshot %d", i)
			Expect(countPods(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node4 && isServing(pod) })).
				To(BeNumerically("<=", 1), "Ready pods on the isolated node in snapshot %d", i)
		}
	})
}

// Two isolated nodes of four would leave no majority.
var _ = Describe("Service failover on five nodes", full, Ordered, ContinueOnFailure, func() {
	const node5 = "node-5"
	s := &serviceLab{lab: &lab{}}
	BeforeAll(func() {
		s.startPackaged(append(slices.Clone(fourNodes), node5)...)
		s.install("--values", inCheckout("test/e2e/testdata/safety.yaml"))
		Expect(traffic.ImportResponder(ctx, s.Cluster)).To(Succeed())
	})
	s.guard()

	DescribeTable("kubectl drain completes on one of two isolated nodes", func(cordoned ...string) {
		s.kubectl("cordon", node1, node5)
		defer s.kubectl("uncordon", node1, node3, node4, node5)
		app := s.startSixReplicas(policyv1.IfHealthyBudget)
		for _, node := range []string{node3, node4} {
			s.inject(fault.OverlayCut(node), node)
			Eventually(app.getServingNodes).ShouldNot(ContainElement(node))
		}
		getSnapshots := app.recordPodSnapshots()
		drainStart := time.Now()
		s.kubectl(append([]string{"cordon"}, cordoned...)...)
		s.kubectl("drain", node4, "--pod-selector=app="+app.name, "--timeout=2m")
		measured("the drain completes", time.Since(drainStart))
		Eventually(app.getServingNodes).Should(And(ContainElement(node2), Not(ContainElement(node4))))
		for i, pods := range getSnapshots() {
			Expect(countPods(pods, readiness.WouldBeReady)).To(BeNumerically(">=", 5), "healthy pods in snapshot %d", i)
		}
	},
		Entry("if only that one is cordoned", node4),
		Entry("if both are cordoned", node3, node4),
	)
})

func countPods(pods []corev1.Pod, matches func(*corev1.Pod) bool) (count int) {
	for i := range pods {
		if matches(&pods[i]) {
			count++
		}
	}
	return count
}

// recordPodSnapshots watches the workload's pods until the spec ends. getSnapshots returns their state after each event so far.
func (w workload) recordPodSnapshots() (getSnapshots func() [][]corev1.Pod) {
	GinkgoHelper()
	var list corev1.PodList
	namespace, selector := client.InNamespace(metav1.NamespaceDefault), client.MatchingLabels{"app": w.name}
	Expect(w.lab.api.List(ctx, &list, namespace, selector)).To(Succeed())
	watcher := must(w.lab.api.Watch(ctx, &corev1.PodList{}, namespace, selector, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}}))
	DeferCleanup(watcher.Stop)
	pods := map[types.UID]corev1.Pod{}
	for _, pod := range list.Items {
		pods[pod.UID] = pod
	}
	var mu sync.Mutex
	var snapshots [][]corev1.Pod
	go func() {
		for event := range watcher.ResultChan() {
			pod, isPod := event.Object.(*corev1.Pod)
			if !isPod { // a watch error, which Stop can also cause
				return
			}
			pods[pod.UID] = *pod
			if event.Type == watch.Deleted {
				delete(pods, pod.UID)
			}
			mu.Lock()
			snapshots = append(snapshots, slices.Collect(maps.Values(pods)))
			mu.Unlock()
		}
	}()
	return func() [][]corev1.Pod {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(snapshots)
	}
}
