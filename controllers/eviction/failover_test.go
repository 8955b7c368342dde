package eviction

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

var _ = Describe("Failover", func() {
	It("waits for INACTIVE by default, then uses the Eviction API once", func() {
		pod, evicted := addPod(), rise(attemptCounter, resultEvicted)
		evaluations("a", v1alpha1.StateSuspect, v1alpha1.ReasonUnreachable)
		run()
		expectKept(pod)
		dies("a")
		expectEvicted(pod)
		Eventually(recorded(v1alpha1.ReasonEvictedFromPeer)).Should(ConsistOf("Evicted: peer a is INACTIVE (Unreachable), with no proof of life for 1h0m0s"))
		Expect(evicted()).To(Equal(1))
		Expect(api.Get(ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
		Expect(pod.Status.Conditions).To(ContainElement(HaveField("Reason", "EvictionByEvictionAPI")))
	})

	It("wakes by itself when evict-after has passed", func() {
		pod := addPod(after("10s"))
		evidence.Store(&evaluator.Evidence{SilentFor: 9900 * time.Millisecond, Conclusive: true})
		evaluations("a", v1alpha1.StateSuspect, v1alpha1.ReasonUnreachable)
		run()
		expectKept(pod)
		evidence.Store(&evaluator.Evidence{SilentFor: 10 * time.Second, Conclusive: true})
		expectEvicted(pod)
	})

	It("neither caches nor evicts pods that did not opt in", func() {
		pod := addPod()
		plain := addPod(after("1s"), func(p *corev1.Pod) { p.Labels = nil })
		nearMiss := addPod(func(p *corev1.Pod) { p.Labels[v1alpha1.LabelEvict] = "True" })
		dies("a")
		mgr := run()
		expectEvicted(pod)
		expectKept(plain, nearMiss)
		var cached corev1.PodList
		Expect(mgr.GetCache().List(ctx, &cached)).To(Succeed())
		Expect(cached.Items).To(ConsistOf(HaveField("Name", pod.Name)))
	})

	It("leaves finished pods, and pods on other nodes or none", func() {
		on := func(node string) *corev1.Pod {
			return addPod(after("0s"), func(p *corev1.Pod) { p.Spec.NodeName = node })
		}
		in := func(phase corev1.PodPhase) *corev1.Pod { return addPod(func(p *corev1.Pod) { p.Status.Phase = phase }) }
		others := []*corev1.Pod{on("b"), on("no-peer"), on(""), in(corev1.PodSucceeded), in(corev1.PodFailed)}
		pod := in(corev1.PodPending)
		dies("a")
		run()
		expectEvicted(pod)
		expectKept(others...)
	})

	DescribeTable("warns at once of a malformed evict-after, and waits for INACTIVE", func(text string) {
		pod := addPod(after(text))
		run()
		Eventually(recorded(v1alpha1.ReasonInvalidEvictAfter)).ShouldNot(BeEmpty())
		evaluations("a", v1alpha1.StateSuspect, v1alpha1.ReasonUnreachable)
		expectKept(pod)
		dies("a")
		expectEvicted(pod)
		Expect(recorded(v1alpha1.ReasonInvalidEvictAfter)()).To(ConsistOf(And(
			ContainSubstring(v1alpha1.AnnotationEvictAfter), Not(ContainSubstring("\x1b")))))
	},
		Entry("with no unit", "10"),
		Entry("negative", "-10s"),
		Entry("empty", ""),
		Entry("long, with control characters", strings.Repeat("\x1b[2J%s", 1000)),
	)

	Context("step by step", func() {
		var r *reconciler
		var clock *clocktesting.FakePassiveClock
		BeforeEach(func() {
			var err error
			r, err = newReconciler(newManager(), options, &evidence, releasedBrake{}, noWithdrawals{})
			Expect(err).NotTo(HaveOccurred())
			clock = clocktesting.NewFakePassiveClock(time.Now().Truncate(time.Second))
			r.cache, r.clock, r.recorder = api, clock, &events.FakeRecorder{}
			dies("a")
		})
		wait := func(pod *corev1.Pod) (time.Duration, error) {
			result, err := r.Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(pod)})
			return result.RequeueAfter, err
		}

		It("requeues for the exact deadline, even one beyond INACTIVE", func() {
			evidence.Store(&evaluator.Evidence{SilentFor: 100123 * time.Millisecond, Conclusive: true})
			Expect(wait(addPod(after("5m")))).To(Equal(199877 * time.Millisecond))
		})

		It("dates an evicted pod's unreadiness from the silence, and leaves a refused one Ready", func() {
			ready := func(pod *corev1.Pod) (c corev1.PodCondition) {
				Expect(api.Get(ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
				Expect(pod.Status.Conditions).To(ContainElement(HaveField("Type", corev1.PodReady), &c))
				return c
			}
			addBudget("new")
			evidence.Store(&evaluator.Evidence{SilentFor: 10 * time.Second, Conclusive: true})
			evicted, isRefusal := addPod(), addPod(budgeted)
			Expect(wait(evicted)).To(BeZero())
			Expect(wait(isRefusal)).To(Equal(options.RetryInterval))
			Expect(ready(evicted).Status).To(Equal(corev1.ConditionFalse))
			Expect(ready(evicted).LastTransitionTime.Time).To(BeTemporally("==", clock.Now().Add(-10*time.Second)))
			Expect(evicted.Status.Conditions).To(ContainElement(HaveField("Type", corev1.DisruptionTarget)))
			Expect(ready(isRefusal).Status).To(Equal(corev1.ConditionTrue))
		})

		It("marks a pod not Ready that the previous leader evicted, but not one that a user deleted", func() {
			evicted, deleted := addPod(), addPod()
			Expect(r.postEviction(ctx, evicted)).To(Succeed())
			Expect(api.Delete(ctx, deleted)).To(Succeed())
			for pod, expected := range map[*corev1.Pod]corev1.ConditionStatus{evicted: corev1.ConditionFalse, deleted: corev1.ConditionTrue} {
				Expect(wait(pod)).To(BeZero())
				Expect(api.Get(ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
				Expect(readiness.HasCondition(pod, corev1.PodReady, expected)).To(BeTrue())
			}
		})

		DescribeTable("evicts a pod once, and not the replacements that land on the same node", func(tolerations []corev1.Toleration) {
			tolerate := func(p *corev1.Pod) { p.Spec.Tolerations = tolerations }
			original, replacement := addPod(tolerate), addPod(tolerate)
			patchStatus("a", `{"silence":{"seconds":15,"since":"`+time.Now().Add(time.Minute).UTC().Format(time.RFC3339)+`"}}`)
			replacement.CreationTimestamp.Time = time.Now().Add(70 * time.Second)
			blockedCount := rise(blockedCounter, string(v1alpha1.ReasonPlacedOnFailedNode))
			Expect(wait(original)).To(BeZero())
			expectEvicted(original)
			if tolerations != nil {
				r.evictedOwners.Clear() // as under a new leader
			}
			r.cache = behind{api, replacement}
			Expect(wait(replacement)).To(BeZero())
			Expect(blockedCount()).To(Equal(1))
			Expect(terminating(replacement)()).To(BeZero())
		},
			Entry("because they tolerate every taint", []corev1.Toleration{{Operator: corev1.TolerationOpExists}}),
			Entry("because they name the node", nil),
		)

		It("requeues for the moment at which the rate limit has room", func() {
			for range options.Burst {
				Expect(wait(addPod())).To(BeZero())
			}
			pod := addPod()
			Expect(wait(pod)).To(Equal(2 * time.Second))
			clock.SetTime(clock.Now().Add(2 * time.Second))
			Expect(wait(pod)).To(BeZero())
			expectEvicted(pod)
		})

		It("does not retry a refusal early, whatever wakes it", func() {
			addBudget("new")
			pod, refusals := addPod(budgeted), rise(attemptCounter, resultRefused)
			Expect(wait(pod)).To(Equal(options.RetryInterval))
			Expect(wait(pod)).To(Equal(options.RetryInterval))
			Expect(refusals()).To(Equal(1))
		})

		It("evicts once while its cache is behind", func() {
			pod, evicted := addPod(), rise(attemptCounter, resultEvicted)
			r.cache = behind{api, pod}
			Expect(wait(pod)).To(BeZero())
			Expect(wait(pod)).To(BeZero())
			Expect(evicted()).To(Equal(1))
		})

		It("spares a new pod that has taken the old one's name", func() {
			old, outdated := addPod(), rise(attemptCounter, resultOutdated)
			r.cache = behind{api, old}
			Expect(api.Delete(ctx, old.DeepCopy(), client.GracePeriodSeconds(0))).To(Succeed())
			successor := addPod(func(p *corev1.Pod) { p.Name, p.Spec.NodeName = old.Name, "b" })
			Expect(wait(old)).To(Equal(options.RetryInterval))
			Expect(outdated()).To(Equal(1))
			Expect(terminating(successor)()).To(BeZero())
			Expect(readiness.MarkEvicted(ctx, api, old, readiness.Cause{})).NotTo(Succeed())
			Expect(api.Get(ctx, client.ObjectKeyFromObject(successor), successor)).To(Succeed())
			Expect(successor.Status.Conditions).To(ConsistOf(HaveField("Status", corev1.ConditionTrue)))
		})

		It("tries again after a request that got no answer", func() {
			pod, failures := addPod(), rise(attemptCounter, resultFailed)
			cut, cancel := context.WithCancel(ctx)
			cancel()
			Expect(r.evict(cut, pod, "")).To(Equal(options.RetryInterval))
			Expect(failures()).To(Equal(1))
			clock.SetTime(clock.Now().Add(options.RetryInterval))
			Expect(wait(pod)).To(BeZero())
			expectEvicted(pod)
		})
	})
})

// behind is a cache that still shows a pod as it once was.
type behind struct {
	client.Reader
	pod *corev1.Pod
}

func (b behind) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	if pod, ok := into.(*corev1.Pod); ok {
		b.pod.DeepCopyInto(pod)
		return nil
	}
	return b.Reader.Get(ctx, key, into, opts...)
}
