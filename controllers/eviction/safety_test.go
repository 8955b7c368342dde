package eviction

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
)

var _ = Describe("Safety", func() {
	BeforeEach(func() { dies("a") })

	DescribeTable("never evicts", func(change func(*corev1.Pod), reason v1alpha1.Reason) { expectBlocked(addPod(change), reason) },
		Entry("a DaemonSet's pod", func(p *corev1.Pod) { p.OwnerReferences[0].Kind = "DaemonSet" }, v1alpha1.ReasonDaemonSetPod),
		Entry("a mirror pod", func(p *corev1.Pod) { p.Annotations[corev1.MirrorPodAnnotationKey] = "hash" }, v1alpha1.ReasonMirrorPod),
		Entry("an ownerless pod", func(p *corev1.Pod) { p.OwnerReferences = nil }, v1alpha1.ReasonNoController),
		Entry("a pod whose owner is no controller", func(p *corev1.Pod) { p.OwnerReferences[0].Controller = nil }, v1alpha1.ReasonNoController),
	)

	DescribeTable("waits for a worse fault than", func(fault v1alpha1.Reason, reason v1alpha1.Reason) {
		pod := addPod(after("1s"))
		evaluations("a", v1alpha1.StateSuspect, fault)
		expectBlocked(pod, reason)
		evaluations("a", v1alpha1.StateSuspect, v1alpha1.ReasonUnreachable)
		expectEvicted(pod)
	},
		Entry("ProberDown", v1alpha1.ReasonProberDown, v1alpha1.ReasonProberDown),
		Entry("ProberUnresponsive", v1alpha1.ReasonProberUnresponsive, v1alpha1.ReasonProberDown),
		Entry("ProberNotRegistered", v1alpha1.ReasonProberNotRegistered, v1alpha1.ReasonProberDown),
		Entry("ProbesBlocked", v1alpha1.ReasonProbesBlocked, v1alpha1.ReasonProberDown),
		Entry("Recovering", v1alpha1.ReasonRecovering, v1alpha1.ReasonStaleEvidence),
		Entry("a reason of a later release", v1alpha1.Reason("Unheard"), v1alpha1.ReasonStaleEvidence),
		Entry("NewConnectionsFail", v1alpha1.ReasonNewConnectionsFail, v1alpha1.ReasonNewConnectionsFail),
		Entry("LargePacketsLost", v1alpha1.ReasonLargePacketsLost, v1alpha1.ReasonLargePacketsLost),
	)

	It("waits for fresh evidence", func() {
		pod := addPod()
		evidence.Store(&evaluator.Evidence{SilentFor: time.Hour})
		expectBlocked(pod, v1alpha1.ReasonStaleEvidence)
		evidence.Store(&evaluator.Evidence{SilentFor: time.Hour, Conclusive: true})
		expectEvicted(pod)
	})

	It("evicts nothing while there is proof of life", func() {
		waiting, immediate := addPod(), addPod(after("0s"))
		evidence.Store(&evaluator.Evidence{Conclusive: true})
		run()
		expectKept(waiting, immediate)
		evidence.Store(&evaluator.Evidence{SilentFor: time.Millisecond, Conclusive: true})
		Eventually(terminating(waiting, immediate)).Should(Equal(2))
	})

	Context("with external peers, which do not count,", func() {
		outside := func(state v1alpha1.PeerState) {
			for _, name := range []string{"x", "y", "z"} {
				addPeer(name, state, v1alpha1.PeerSpec{External: &v1alpha1.External{PublicKey: make([]byte, 32)}})
			}
		}
		It("waits while more than half are failing, and acts at half", func() {
			brakeOptions.SettlingPeriod = 0
			outside(v1alpha1.StateActive)
			pod := addPod()
			dies("b")
			evaluations("c", v1alpha1.StateSuspect, v1alpha1.ReasonUnreachable)
			expectBlocked(pod, v1alpha1.ReasonTooManyPeersDown)
			evaluations("c", v1alpha1.StateActive, v1alpha1.ReasonProven)
			expectEvicted(pod)
		})
		It("acts though they are all down", func() {
			outside(v1alpha1.StateInactive)
			run()
			expectEvicted(addPod())
		})
	})

	It("evicts nothing for the settling period after the brake lifts", func() {
		brakeOptions.SettlingPeriod = recheckInterval
		pod := addPod()
		dies("b")
		dies("c")
		expectBlocked(pod, v1alpha1.ReasonTooManyPeersDown)
		evaluations("c", v1alpha1.StateActive, v1alpha1.ReasonProven)
		Eventually(recorded(v1alpha1.ReasonBrakeSettling)).Should(HaveLen(1))
		expectKept(pod)
		brakeClock.SetTime(brakeClock.Now().Add(brakeOptions.SettlingPeriod))
		expectEvicted(pod)
	})

	DescribeTable("does not count peers that are expected to be down", func(patch string) {
		for _, name := range []string{"b", "c"} {
			dies(name)
			Expect(api.Patch(ctx, peerNamed(name), client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
		}
		run()
		expectEvicted(addPod())
	},
		Entry("held out of service", `{"spec":{"override":{"mode":"OutOfService","reason":"switched off"}}}`),
		Entry("transient", `{"metadata":{"labels":{"peerwatch.io/transient":"true"}}}`),
	)

	It("with probes on the host network, waits until the node stops reporting", func() {
		options.HostNetworkProbes = true
		pod := addPod()
		patchStatus("a", `{"conditions":[{"type":"Reporting","status":"True","reason":"Writing","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`)
		expectBlocked(pod, v1alpha1.ReasonHostNetworkProbes)
		patchStatus("a", `{"conditions":[{"type":"Reporting","status":"False","reason":"Silent","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`)
		expectEvicted(pod)
	})

	It("limits the rate", func() {
		options.Burst, options.PerMinute = 2, 1
		pods := []*corev1.Pod{addPod(), addPod(), addPod()}
		run()
		Eventually(recorded(v1alpha1.ReasonEvictionRateLimited)).Should(HaveLen(1))
		Consistently(terminating(pods...)).Should(Equal(2))
	})

	It("only tells what it would do when it observes", func() {
		options.ObserveOnly = true
		expectBlocked(addPod(), v1alpha1.ReasonObserveOnly)
	})

	It("does nothing when disabled", func() {
		options.Enabled = false
		run()
		expectKept(addPod())
	})

	Context("under an override", func() {
		It("waits until InService is removed", func() {
			pod := addPod()
			overridden(&v1alpha1.Override{Mode: v1alpha1.InService, Reason: "switch upgrade"})
			expectBlocked(pod, v1alpha1.ReasonHeldInService)
			overridden(nil)
			expectEvicted(pod)
		})
		It("wakes when InService expires", func() {
			pod, expiry := addPod(), time.Now().Add(3*time.Second).Truncate(time.Second)
			overridden(&v1alpha1.Override{Mode: v1alpha1.InService, Reason: "brief", ExpiresAt: &metav1.Time{Time: expiry}})
			run()
			expectEvicted(pod)
			Expect(time.Now()).To(BeTemporally(">=", expiry))
		})
		It("neither evicts for OutOfService nor is stopped by it", func() {
			pod := addPod(after("0s"))
			evaluations("a", v1alpha1.StateActive, v1alpha1.ReasonProven)
			overridden(&v1alpha1.Override{Mode: v1alpha1.OutOfService, Reason: "new fans"})
			run()
			expectKept(pod)
			dies("a")
			expectEvicted(pod)
		})
	})

	Context("under a disruption budget", func() {
		It("names the budget once, retries, and takes no more than it allows", func() {
			budget, refusals := addBudget("quorum"), rise(attemptCounter, resultRefused)
			allow(budget, 0)
			one, two := addPod(budgeted), addPod(budgeted)
			run()
			Eventually(refusals).Should(BeNumerically(">=", 6))
			Eventually(recorded(v1alpha1.ReasonEvictionRefused)).Should(And(HaveLen(2), HaveEach(ContainSubstring("budget quorum"))))
			Expect(terminating(one, two)()).To(BeZero())
			allow(budget, 1)
			Eventually(terminating(one, two)).Should(Equal(1))
			Consistently(terminating(one, two)).Should(Equal(1))
		})
		It("lets refusals, with Retry-After too, hold up no other pod", func() {
			options.Burst, options.PerMinute = 1, 1
			addBudget("new")
			stuck, refusals := addPod(budgeted), rise(attemptCounter, resultRefused)
			run()
			Eventually(refusals).Should(BeNumerically(">=", 3))
			expectEvicted(addPod())
			Expect(terminating(stuck)()).To(BeZero())
		})
		It("stops retrying when the peer recovers", func() {
			budget, pod := addBudget("quorum"), addPod(budgeted)
			cache := run().GetCache()
			Eventually(recorded(v1alpha1.ReasonEvictionRefused)).Should(HaveLen(1))
			evaluations("a", v1alpha1.StateActive, v1alpha1.ReasonProven)
			Eventually(func() (v1alpha1.PeerState, error) {
				peer := peerNamed("a")
				err := cache.Get(ctx, client.ObjectKeyFromObject(peer), peer)
				return peer.Status.State, err
			}).Should(Equal(v1alpha1.StateActive))
			expectKept(pod) // and a request in flight has time to end
			allow(budget, 1)
			expectKept(pod)
		})
		It("shows the refusal of a pod that has two", func() {
			allow(addBudget("one"), 1)
			allow(addBudget("two"), 1)
			pod := addPod(budgeted)
			run()
			Eventually(recorded(v1alpha1.ReasonEvictionRefused)).Should(ConsistOf(ContainSubstring("more than one PodDisruptionBudget")))
			expectKept(pod)
		})
	})
})

var _ = DescribeTable("Setup names a flag that is out of range", func(flag, value string) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.BindFlags(flags)
	Expect(flags.Set(flag, value)).To(Succeed())
	Expect(Setup(newManager(), options, &evidence, releasedBrake{}, noWithdrawals{})).To(MatchError(HavePrefix("--" + flag + " must")))
},
	Entry(nil, "eviction-per-minute", "0"),
	Entry(nil, "eviction-burst", "0"),
	Entry(nil, "eviction-retry-interval", "0s"),
)
