package eviction

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

func peerNamed(name string) *v1alpha1.Peer {
	return &v1alpha1.Peer{Name: name}
}

func addPeer(name string, state v1alpha1.PeerState, spec v1alpha1.PeerSpec) {
	GinkgoHelper()
	peer := peerNamed(name)
	peer.Spec = spec
	Expect(api.Create(ctx, peer)).To(Succeed())
	evaluations(name, state, v1alpha1.ReasonProven)
}

func evaluations(name string, state v1alpha1.PeerState, reason v1alpha1.Reason) {
	GinkgoHelper()
	peer := peerNamed(name)
	peer.Status = v1alpha1.PeerStatus{State: state, Reason: string(reason)}
	Expect(api.Status().Patch(ctx, peer, client.MergeFrom(peerNamed(name)))).To(Succeed())
}

func patchStatus(name, status string) {
	GinkgoHelper()
	Expect(api.Status().Patch(ctx, peerNamed(name), client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
}

func dies(name string) {
	GinkgoHelper()
	evaluations(name, v1alpha1.StateInactive, v1alpha1.ReasonUnreachable)
}

// overridden sets or removes the override of peer a.
func overridden(override *v1alpha1.Override) {
	GinkgoHelper()
	value, err := json.Marshal(override)
	Expect(err).NotTo(HaveOccurred())
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"override":`+string(value)+`}}`))
	Expect(api.Patch(ctx, peerNamed("a"), patch)).To(Succeed())
}

// addPod makes a Ready pod of a ReplicaSet, on peer a, that opts in.
func addPod(changes ...func(*corev1.Pod)) *corev1.Pod {
	GinkgoHelper()
	pod := &corev1.Pod{
		Namespace: namespace, GenerateName: "pod-",
		Labels: map[string]string{v1alpha1.LabelEvict: "true"}, Annotations: map[string]string{},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "o", UID: "1", Controller: new(true)}},
		Spec:            corev1.PodSpec{NodeName: "a", Containers: []corev1.Container{{Name: "main", Image: "none"}}},
		Status:          corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
	for _, change := range changes {
		change(pod)
	}
	// It opts in last, or a running controller could evict it while it is still being made.
	status, labels := pod.Status.DeepCopy(), pod.Labels
	pod.Labels = nil
	Expect(api.Create(ctx, pod)).To(Succeed())
	pod.Status.Phase, pod.Status.Conditions = status.Phase, status.Conditions
	Expect(api.Status().Update(ctx, pod)).To(Succeed())
	pod.Labels = labels
	Expect(api.Update(ctx, pod)).To(Succeed())
	return pod
}

func after(text string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Annotations[v1alpha1.AnnotationEvictAfter] = text }
}

func budgeted(pod *corev1.Pod) { pod.Labels["budgeted"] = "yes" }

// addBudget makes a budget that no disruption controller has seen yet.
func addBudget(name string) *policyv1.PodDisruptionBudget {
	GinkgoHelper()
	budget := &policyv1.PodDisruptionBudget{
		Namespace: namespace, Name: name,
		Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"budgeted": "yes"}}},
	}
	Expect(api.Create(ctx, budget)).To(Succeed())
	return budget
}

func allow(budget *policyv1.PodDisruptionBudget, disruptions int32) {
	GinkgoHelper()
	budget.Status = policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: budget.Generation, DisruptionsAllowed: disruptions, DesiredHealthy: 1, CurrentHealthy: 1 + disruptions,
	}
	Expect(api.Status().Update(ctx, budget)).To(Succeed())
}

// terminating counts deletions. With no kubelet, an evicted pod stays to be seen.
func terminating(pods ...*corev1.Pod) func() (int, error) {
	return func() (count int, _ error) {
		for _, pod := range pods {
			var now corev1.Pod
			if err := api.Get(ctx, client.ObjectKeyFromObject(pod), &now); err != nil {
				return 0, err
			}
			if now.DeletionTimestamp != nil {
				count++
			}
		}
		return count, nil
	}
}

// recorded lists the notes of the namespace's Events with this reason.
func recorded(reason v1alpha1.Reason) func() ([]string, error) {
	return func() (podMemory []string, _ error) {
		var events eventsv1.EventList
		err := api.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"reason": string(reason)})
		for _, event := range events.Items {
			podMemory = append(podMemory, event.Note)
			if event.Series != nil {
				podMemory = append(podMemory, "repeated")
			}
		}
		return podMemory, err
	}
}

// rise reads how far a counter has risen since this call.
func rise(newCounter *prometheus.CounterVec, label string) func() int {
	start := testutil.ToFloat64(newCounter.WithLabelValues(label))
	return func() int { return int(testutil.ToFloat64(newCounter.WithLabelValues(label)) - start) }
}

func expectEvicted(pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(terminating(pod)).Should(Equal(1))
}

func expectKept(pods ...*corev1.Pod) {
	GinkgoHelper()
	Consistently(terminating(pods...)).Should(BeZero())
}

// expectBlocked starts the controller, and sees it keep the pod and say why, once.
func expectBlocked(pod *corev1.Pod, reason v1alpha1.Reason) {
	GinkgoHelper()
	counted := rise(blockedCounter, string(reason))
	run()
	Eventually(recorded(reason)).ShouldNot(BeEmpty())
	expectKept(pod)
	Expect(recorded(reason)()).To(ConsistOf(HavePrefix("Not evicted: peer a is ")))
	Expect(counted()).To(Equal(1))
}
