//go:build linux && e2e

package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// nodeFaultSpecs break one node, or two. The lab's guard checks that the others never change.
func nodeFaultSpecs(f *fleet) {
	DescribeTable("a node that keeps the API", func(node string, cut func(string) fault.Fault, reason v1alpha1.Reason, cause, example string) {
		f.inject(cut(node), node)
		f.awaitChange(node, unreachableTaint)
		f.expectAvoided(example, node, 5*time.Second)
		f.awaitReason(node, reason)
		f.awaitCause(node, cause)
	},
		Entry("loses the pod network", gpu1, fault.OverlayCut, v1alpha1.ReasonIsolated, "Overlay", deploymentFile),
		Entry("receives nothing", gpu2, fault.Deaf, v1alpha1.ReasonReceivesNothing, "InboundFirewall", jobFile),
		Entry("sends nothing", full, gpu3, fault.Mute, v1alpha1.ReasonSendsNothing, "OutboundFirewall", deploymentFile),
	)

	It("loses only large packets: SUSPECT, never INACTIVE", func() {
		f.inject(fault.LargePacketLoss(gpu1), gpu1)
		f.waitForDemotion(v1alpha1.ReasonLargePacketsLost, gpu1)
		f.awaitCause(gpu1, "MTU")
		f.expectAvoided(jobFile, gpu1, 12*time.Second)
		f.neverInactive(gpu1)
	})

	It("stalls for a second: nothing", func() {
		f.inject(fault.Stall(gpu2))
		time.Sleep(time.Second)
		Expect(f.Heal(ctx)).To(Succeed())
		measured("stalled", time.Since(f.began))
		time.Sleep(quiet)
	})

	It("loses only the API: stays ACTIVE", func() {
		f.inject(fault.APICut(gpu3))
		f.awaitReason(gpu3, v1alpha1.ReasonCutFromAPI)
		measured(string(v1alpha1.ReasonCutFromAPI), time.Since(f.began))
		f.awaitCause(gpu3, "APIServerPath")
	})

	It("two nodes die together", full, func() {
		f.inject(fault.PowerLoss(gpu1, gpu2), gpu1, gpu2)
		f.waitForDemotion(v1alpha1.ReasonUnreachable, gpu1, gpu2)
	})

	It("loses 30% of its packets: Degraded, never SUSPECT", full, func() {
		f.inject(fault.Loss(gpu3, 30), gpu3)
		f.awaitChange(gpu3, v1alpha1.TaintDegraded+":PreferNoSchedule")
		f.awaitReason(gpu3, v1alpha1.ReasonLossyLinks)
		f.awaitCause(gpu3, "PacketLoss")
		f.heal()
		Expect(f.changesTo(gpu3, "SUSPECT")).To(BeEmpty())
	})

	It("its address leads to another prober: that one's answers prove nothing", full, func() {
		rewrite := fmt.Sprintf(`table ip swap { chain swap { type filter hook prerouting priority raw; ip daddr %s udp dport 7947 ip daddr set %s; }; }`,
			f.proberOn(gpu1).Status.PodIP, f.proberOn(gpu2).Status.PodIP)
		f.inject(fault.Fault{}, gpu1)
		for _, node := range f.Nodes() {
			Expect(node.Configure(ctx, rewrite, "nft", "-f", "-")).To(Succeed())
		}
		defer func() {
			for _, node := range f.Nodes() {
				Expect(node.Configure(ctx, "delete table ip swap", "nft", "-f", "-")).To(Succeed())
			}
		}()
		// Only UDP is redirected, so TCP still shows that the pod network reaches the node.
		f.awaitReason(gpu1, v1alpha1.ReasonProbesBlocked)
		Expect(f.peer(gpu1).Status).To(And(HaveField("State", v1alpha1.StateSuspect), HaveField("Proven", false)))
		f.neverInactive(gpu1)
		Expect(f.changesTo(gpu1, unreachableTaint)).To(BeEmpty())
	})
}

func linkFaultSpecs(l *lab) {
	It("one pair cannot talk: both stay, and the link is named", func() {
		l.inject(fault.PairCut(gpu1, gpu3))
		l.awaitLinks(v1alpha1.ReasonLinkBroken, gpu1, gpu3)
		Expect(condition(l.peer(gpu1), v1alpha1.ConditionLinksHealthy).Message).To(And(ContainSubstring(gpu1), ContainSubstring(gpu3)))
		l.awaitCause(gpu1, "OneLink")
	})

	It("three against two: the two are SUSPECT", func() {
		l.inject(fault.Split(append(servers, gpu1), []string{gpu2, gpu3}), gpu2, gpu3)
		l.waitForDemotion(v1alpha1.ReasonPartitioned, gpu2, gpu3)
		l.awaitCause(gpu2, "Partition")
	})

	DescribeTable("with no majority nobody is demoted", func(cause string, faults ...fault.Fault) {
		// One change of the switch's rules: between two, there would be a majority.
		var all fault.Fault
		for _, f := range faults {
			all.Drops = append(all.Drops, f.Drops...)
		}
		l.inject(all)
		l.awaitLinks(v1alpha1.ReasonNoMainGroup, l.names...)
		l.awaitEvent(string(v1alpha1.ReasonNoMainGroup))
		l.awaitCause(gpu1, cause)
	},
		Entry("every link is dead", full, "AllLinksDown", fault.AllLinksCut()),
		Entry("large packets are lost everywhere", full, "MTUEverywhere", fault.LargePacketLossEverywhere()),
		Entry("two against two against one", full, "EvenSplit", fault.Split(servers, gpuNodes), fault.Split([]string{gpu1, gpu2}, []string{gpu3})),
	)
}
