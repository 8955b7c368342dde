//go:build linux && e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// defineFailoverSpecs check when a pod on a failed node is evicted, and when it is not.
func defineFailoverSpecs(l *lab) {
	It("a machine hangs while its kernel answers: tainted, and its pod moves", full, func() {
		w, _ := l.startWorkload(node3)
		l.inject(fault.Stall(node3), node3)
		l.waitForDemotion(v1alpha1.ReasonNodeHung, node3)
		l.awaitCause(node3, string(v1alpha1.ReasonNodeHung))
		w.awaitRunning(Not(Equal(node3)))
		measured("the replacement runs", time.Since(l.began))
	})

	It("a pod that tolerates every taint is evicted from a dead node only once", full, func() {
		w, _ := l.startWorkload(node4, func(template *corev1.PodTemplateSpec) {
			template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			template.Spec.TopologySpreadConstraints = nil
			template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node4}
		})
		l.inject(fault.PowerLoss(node4), node4)
		l.awaitEvent(string(v1alpha1.ReasonPlacedOnFailedNode))
		time.Sleep(evictionWindow)
		// An evicted pod stays Terminating on a dead node, so this list has every pod that was created.
		Expect(w.pods()).To(ConsistOf(HaveField("DeletionTimestamp", Not(BeNil())), HaveField("DeletionTimestamp", BeNil())))
	})

	It("two held nodes that are off do not block the failover of a third", full, func() {
		w, _ := l.startWorkload(node2)
		l.victims = []string{node2, node3, node4}
		for _, name := range []string{node3, node4} {
			must(l.plugin("hold", name, "--reason=switched off"))
			l.awaitChange(name, v1alpha1.TaintHeld)
		}
		defer func() {
			must(l.plugin("release", node3))
			must(l.plugin("release", node4))
		}()
		l.inject(fault.PowerLoss(node3, node4))
		l.awaitChange(node3, "Peer SUSPECT")
		l.awaitChange(node4, "Peer SUSPECT")
		l.inject(fault.PowerLoss(node2))
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node2)
		w.awaitRunning(Equal(node1))
		measured("the replacement runs", time.Since(l.began))
	})

	It("three of four nodes are cut off for 35 s and return 4 s apart: nothing is evicted", full, func() {
		disconnected := []string{node2, node3, node4}
		var pods []corev1.Pod
		for _, name := range disconnected {
			_, pod := l.startWorkload(name)
			pods = append(pods, pod)
		}
		disconnect := func(names []string) fault.Fault {
			return fault.Fault{Drops: fault.PowerLoss(names[0], names[1:]...).Drops}
		}
		l.inject(disconnect(disconnected), disconnected...)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, disconnected...)
		l.awaitEvent(string(v1alpha1.ReasonTooManyPeersDown))
		time.Sleep(time.Until(l.began.Add(35 * time.Second)))
		for returned := 1; returned < len(disconnected); returned++ {
			Expect(l.ReplaceLinkFaults(ctx, disconnect(disconnected[returned:]))).To(Succeed())
			time.Sleep(4 * time.Second)
		}
		l.heal()
		l.expectStillRunning(pods...)
	})
}
