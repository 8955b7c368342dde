//go:build linux && e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// The Lease outlasts every timeout of these specs, so only a takeover can give the cluster a new leader.
const longLease = "--set=manager.extraArgs={--leader-lease=20m,--leader-renew-deadline=30s}"

// The test's own client uses the first server, which therefore runs no manager and never fails.
var _ = Describe("Three servers", full, Ordered, ContinueOnFailure, func() {
	l := &lab{servers: 3}
	BeforeAll(func() {
		l.startPackaged("a", "b", "c")
		l.kubectl("cordon", "a")
		l.helm("install", l.chart, "--create-namespace", "--wait", longLease)
		l.kubectl("uncordon", "a")
		l.awaitCalm()
	})
	l.guard()
	getStandbyNode := func() string {
		return map[string]string{"b": "c", "c": "b"}[must(l.leader()).Spec.NodeName]
	}
	cutPower := func(node, etcdLeader string) {
		GinkgoHelper()
		Expect(l.SetEtcdLeader(ctx, etcdLeader)).To(Succeed())
		l.inject(fault.PowerLoss(node), node)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node)
	}

	It("an etcd follower loses power", func() { cutPower(getStandbyNode(), "a") })

	It("etcd's leader loses power, and the leading manager keeps its Lease", func() {
		before := must(l.lease())
		cutPower(getStandbyNode(), getStandbyNode())
		Expect(l.lease()).To(HaveField("HolderIdentity", before.HolderIdentity))
	})

	It("etcd's leader and the leading manager lose power, and that manager takes no action when it resumes", func() {
		old := must(l.leader())
		node := old.Spec.NodeName
		cutPower(node, node)
		successor := must(l.lease())
		Expect(l.Heal(ctx)).To(Succeed())
		Eventually(func() (pod corev1.Pod, err error) {
			err = l.api.Get(ctx, client.ObjectKeyFromObject(old), &pod)
			return pod, err
		}).WithPolling(time.Second).Should(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("RestartCount", BeNumerically(">", 0)))))
		Expect(l.lease()).To(HaveField("HolderIdentity", successor.HolderIdentity))
		Expect(l.changesTo(node, "Peer SUSPECT")).To(HaveLen(1), "a write by the old leader would have made the peer ACTIVE too early")
	})
})
