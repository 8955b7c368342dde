//go:build linux && e2e

package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// firewallRuleset applies a rule to the packets for the prober ports that a node forwards to its pods.
const firewallRuleset = `table inet prober_firewall {
	chain forward { type filter hook forward priority -10; meta l4proto { tcp, udp } th dport { 7947, 7948 } %s; }
}`

// defineFirewallSpecs stop UDP and TCP to probers, and no other traffic.
func defineFirewallSpecs(l *lab) {
	expectFirewalled := func(node string, pod corev1.Pod, removeFirewall func()) {
		GinkgoHelper()
		l.awaitReason(node, v1alpha1.ReasonProberFirewalled)
		l.awaitCause(node, string(v1alpha1.ReasonProberFirewalled))
		time.Sleep(2 * evictionWindow)
		l.expectUndisturbed(pod)
		removeFirewall()
		l.heal()
		l.expectUndisturbed(pod)
	}

	It("a prober that restarts under a default-deny policy disturbs no workload", full, func() {
		_, pod := l.startWorkload(node2)
		l.victims = []string{node2}
		removeFirewall := l.addFirewall("ct state new drop", l.names...)
		Expect(l.api.Delete(ctx, l.proberOn(node2))).To(Succeed())
		expectFirewalled(node2, pod, removeFirewall)
	})

	It("a firewall that rejects all traffic to one prober disturbs no workload", full, func() {
		_, pod := l.startWorkload(node3)
		l.victims = []string{node3}
		expectFirewalled(node3, pod, l.addFirewall("reject", node3))
	})
}

// addFirewall returns a function that removes the rule. It also runs when the spec ends.
func (l *lab) addFirewall(verdict string, nodes ...string) (remove func()) {
	GinkgoHelper()
	applyRuleset := func(ruleset string) {
		for _, node := range nodes {
			Expect(l.Node(node).Configure(ctx, ruleset, "nft", "-f", "-")).To(Succeed())
		}
	}
	remove = func() { applyRuleset("add table inet prober_firewall; delete table inet prober_firewall") }
	DeferCleanup(remove)
	applyRuleset(fmt.Sprintf(firewallRuleset, verdict))
	l.began = time.Now()
	return remove
}
