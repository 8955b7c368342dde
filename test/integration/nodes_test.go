package integration

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

func foreignTaint(i int) corev1.Taint {
	return corev1.Taint{Key: fmt.Sprint("example.com/t", i), Effect: corev1.TaintEffectNoSchedule}
}

func addTaint(name string, taint corev1.Taint) {
	GinkgoHelper()
	n := &corev1.Node{Name: name}
	apply(n, func() { n.Spec.Taints = append(n.Spec.Taints, taint) })
}

var _ = Describe("Another controller's taints", func() {
	It("are never lost, though it edits the same Node all the while", func() {
		startManager()
		join("a", "b", "c")
		past := record()
		var added []corev1.Taint
		editAndLook := func() (string, error) {
			added = append(added, foreignTaint(len(added)))
			addTaint("c", added[len(added)-1])
			if len(added)%50 == 0 { // an optimistic lock needs a gap, and on a slow machine the polling leaves none
				time.Sleep(time.Second)
			}
			return look("c")
		}

		probers["c"].Kill()
		Eventually(editAndLook).WithPolling(10 * time.Millisecond).Should(Equal(suspect))
		startProber("c")
		Eventually(editAndLook).WithPolling(10 * time.Millisecond).Should(Equal(ready))

		Expect(node("c")).To(HaveField("Spec.Taints", added))
		Expect(past.looks("c")).To(Equal([]string{ready, suspect, ready}))
		past.expectUntouched("a", "b")
	})

	It("survive a patch that was made from a stale read", func() {
		Expect(cluster.AddNode(ctx, "a")).To(Succeed())
		stale, ours := must(node("a")), corev1.Taint{Key: v1alpha1.TaintUnreachable, Effect: corev1.TaintEffectNoSchedule}
		addTaint("a", foreignTaint(0))
		Expect(nodestate.State{Taint: &ours}.ApplyLabelsAndTaint(ctx, api, api, stale)).To(BeTrue())
		Expect(node("a")).To(HaveField("Spec.Taints", ConsistOf(foreignTaint(0), ours)))
	})
})

var _ = Describe("A deleted", Ordered, func() {
	var past history
	BeforeAll(func() {
		startManager()
		join("a", "b", "c")
		past = record()
	})
	AfterEach(func() { past.expectUntouched("a", "b") })

	It("Peer is made again by its prober", func() {
		old := must(peer("c"))
		Expect(api.Delete(ctx, old)).To(Succeed())
		awaitPeer("c", HaveField("UID", Not(Equal(old.UID))))
		awaitProven("a", "b", "c")
		Expect(past.looks("c")).NotTo(ContainElement(suspect))
	})

	It("Node leaves nothing behind", func() {
		Expect(api.Delete(ctx, must(node("c")))).To(Succeed())
		Eventually(func() error { _, err := peer("c"); return err }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
		for _, field := range []string{"spec.observer", "spec.target"} {
			Eventually(observations).WithArguments(client.MatchingFields{field: "c"}).Should(BeEmpty())
		}
		awaitProven("a", "b")
		Eventually(get).WithArguments(managerURL + "/metrics").ShouldNot(ContainSubstring(`peer="c"`))
		Eventually(get).WithArguments(probers["a"].URL() + "/metrics").ShouldNot(ContainSubstring(`target="c"`))
	})

	It("Node rejoins unaided when it comes back under the same name", func() {
		Expect(cluster.AddNode(ctx, "c")).To(Succeed())
		awaitProven("a", "b", "c")
		Expect(peer("c")).To(HaveField("OwnerReferences", ConsistOf(HaveField("UID", must(node("c")).UID))))
	})
})

var _ = Describe("A Node that was replaced while no controller ran", func() {
	It("does not inherit the verdict on the old one", func() {
		manager := startManager()
		join("a")
		manager.Kill()
		probers["a"].Kill()
		// The finalizer keeps the old Peer for as long as the spec needs, where otherwise it is a race.
		old := must(peer("a"))
		apply(old, func() { old.Finalizers = []string{"example.com/hold"} })
		Expect(api.Delete(ctx, must(node("a")))).To(Succeed())
		Expect(cluster.AddNode(ctx, "a")).To(Succeed())

		past := record()
		startManager()
		awaitPeer("a", HaveField("DeletionTimestamp", Not(BeNil())))
		time.Sleep(time.Second)
		looks := past.looks("a")
		apply(old, func() { old.Finalizers = nil })
		Expect(looks).To(Equal([]string{unmarked}))
	})
})
