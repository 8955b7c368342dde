//go:build linux && e2e

package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

// pathCheckWindow outlasts the checks of new connections and of a ClusterIP, after which a wrong verdict would have come.
const pathCheckWindow = 20 * time.Second

// definePathSpecs break what workloads use and the UDP probes do not. The lab's guard fails a spec in which any other node changes.
func definePathSpecs(s *serviceLab) {
	It("a node that drops new connections is tainted and leaves its Services", func() {
		load := traffic.Start(s.targets["ClusterIP tcp"], 20)
		DeferCleanup(func() { load.Stop() })
		s.inject(fault.DropNewConnections(node3), node3)
		s.waitForDemotion(v1alpha1.ReasonNewConnectionsFail, node3)
		s.waitUntilWithdrawn(s.webPods[node3])
		withdrawnAfter := time.Since(s.began)
		s.awaitCause(node3, "NewConnections")
		time.Sleep(quiet)
		failures := traffic.GetFailureTimes(load.Stop(), s.began)
		Expect(failures).NotTo(BeEmpty(), "the fault must have been felt")
		measured("the last failed request", slices.Max(failures))
		Expect(slices.Max(failures)).To(BeNumerically("<", withdrawnAfter+quiet/2))
	})

	It("a node whose Service rules are flushed is tainted, and keeps serving", func() {
		s.waitForCondition(v1alpha1.ConditionServicesReachable, metav1.ConditionTrue, s.names...)
		s.inject(fault.FlushServiceRules(node4), node4)
		s.waitForDemotion(v1alpha1.ReasonClusterIPsUnreachable, node4)
		s.awaitCause(node4, "ServiceRules")
		Consistently(s.refreshPod).WithArguments(s.webPods[node4]).WithTimeout(time.Second).Should(Satisfy(isServing))
	})

	It("a default-deny policy changes nothing", full, func() {
		s.addFirewall("ct state new drop", s.names...)
		time.Sleep(pathCheckWindow)
	})

	DescribeTable("a firewall rule for the traffic to one prober pod changes nothing", full, func(match ...string) {
		rule := slices.Concat([]string{"FORWARD", "--destination", s.proberOn(node3).Status.PodIP}, match, []string{"--jump", "DROP"})
		Expect(s.Node(node3).Configure(ctx, "", "iptables", append([]string{"--insert"}, rule...)...)).To(Succeed())
		defer func() {
			Expect(s.Node(node3).Configure(ctx, "", "iptables", append([]string{"--delete"}, rule...)...)).To(Succeed())
		}()
		time.Sleep(pathCheckWindow)
	},
		Entry("for its HTTP port", "--protocol", "tcp", "--dport", "7948"),
		Entry("for every new connection", "--match", "conntrack", "--ctstate", "NEW"),
	)

	It("a kube-proxy outage on every node changes nothing, and doctor reports it", full, func() {
		s.waitForCondition(v1alpha1.ConditionServicesReachable, metav1.ConditionTrue, s.names...)
		for _, node := range s.names {
			s.inject(fault.FlushServiceRules(node))
		}
		s.waitForCondition(v1alpha1.ConditionServicesReachable, metav1.ConditionFalse, s.names...)
		time.Sleep(time.Until(s.began.Add(pathCheckWindow)))
		_, err := s.plugin("doctor")
		Expect(err).To(MatchError(ContainSubstring("A connection to a ClusterIP fails on")))
		Expect(s.Heal(ctx)).To(Succeed())
		s.waitForCondition(v1alpha1.ConditionServicesReachable, metav1.ConditionTrue, s.names...)
	})

	It("a DNS outage changes nothing, and doctor reports it", full, func() {
		s.waitForCondition(v1alpha1.ConditionDNSHealthy, metav1.ConditionTrue, s.names...)
		s.inject(fault.Fault{Drops: []fault.Drop{{To: []string{fault.ControlPlane}, UDPPort: 53}}})
		s.waitForCondition(v1alpha1.ConditionDNSHealthy, metav1.ConditionFalse, s.names...)
		Expect(s.plugin("doctor")).To(ContainSubstring("A cluster DNS lookup fails on"))
		Expect(s.Heal(ctx)).To(Succeed())
		s.waitForCondition(v1alpha1.ConditionDNSHealthy, metav1.ConditionTrue, s.names...)
	})
}

func (l *lab) waitForCondition(conditionType string, status metav1.ConditionStatus, names ...string) {
	GinkgoHelper()
	for _, name := range names {
		Eventually(l.peer).WithArguments(name).Should(
			HaveField("Status.Conditions", ContainElement(And(HaveField("Type", conditionType), HaveField("Status", status)))), name)
	}
}

var _ = Describe("On the host network with only the probe port open", full, Ordered, func() {
	const ruleset = `table inet host_firewall {
		chain input { type filter hook input priority 0; iifname eth0 tcp dport { 7947, 7948 } drop; }
	}`
	l := &lab{}
	BeforeAll(func() {
		l.startPackaged("a", "b", "c")
		Expect(l.Node("c").Configure(ctx, ruleset, "nft", "-f", "-")).To(Succeed())
		l.install("--set=prober.hostNetwork=true")
	})
	l.guard()

	It("no node changes", func() { time.Sleep(pathCheckWindow) })
})
