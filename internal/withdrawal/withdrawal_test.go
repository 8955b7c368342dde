package withdrawal_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

func TestDecideKeepsItsInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		node, pod := rapid.Make[withdrawal.Node]().Draw(t, "node"), rapid.Make[withdrawal.Pod]().Draw(t, "pod")
		pod.Services = pod.Services[:min(len(pod.Services), 2)]
		withdraw, reason := withdrawal.Decide(node, pod)
		if !withdraw {
			_, explained := withdrawal.Explanations[reason]
			g.Expect(explained).To(Equal(node.Failing && len(pod.Services) > 0), "each kept pod has a reason")
			return
		}
		g.Expect(node.Failing && !node.HeldInService && !node.ObserveOnly && !pod.OptedOut).To(BeTrue())
		if !pod.Withdrawn {
			g.Expect(node.EvidenceCurrent && !node.BrakeEngaged).To(BeTrue())
		}
		if !pod.Withdrawn || node.Reporting {
			g.Expect(pod.Services).To(HaveEach(HaveField("HasOtherEndpoint", true)))
		}
	})
}

func TestLocalClientsMatterOnlyOnANodeThatReports(t *testing.T) {
	for expected, pod := range map[v1alpha1.Reason]withdrawal.Pod{
		v1alpha1.ReasonHostNetworkPod:     {HostNetwork: true, Services: []withdrawal.Service{{HasOtherEndpoint: true}}},
		v1alpha1.ReasonLocalTrafficPolicy: {Services: []withdrawal.Service{{HasOtherEndpoint: true}, {HasOtherEndpoint: true, LocalTrafficPolicy: true}}},
		v1alpha1.ReasonCalledByAPIServer:  {Services: []withdrawal.Service{{HasOtherEndpoint: true, CalledByAPIServer: true}}},
	} {
		g, node := NewWithT(t), withdrawal.Node{Failing: true, EvidenceCurrent: true, RunsAPIServer: true}
		withdraw, _ := withdrawal.Decide(node, pod)
		g.Expect(withdraw).To(BeTrue(), string(expected))

		node.Reporting = true
		_, reason := withdrawal.Decide(node, pod)
		g.Expect(reason).To(Equal(expected))
	}
}
