//go:build e2e

package chart

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

var _ = DescribeTable("Scheduling on a tainted node", func(key string, expected bool) {
	tolerations := render("").pod(key).Spec.Tolerations
	isTolerated := func(taintKey string) bool {
		return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
			return (t.Key == "" || t.Key == taintKey) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
		})
	}
	Expect(isTolerated(v1alpha1.TaintUnreachable)).To(Equal(expected))
	Expect(isTolerated(corev1.TaintNodeUnreachable)).To(BeFalse(), "a replacement pod must not return to a dead node")
},
	Entry("is allowed for the manager", manager, true),
	Entry("is allowed for the check before an upgrade", checkJob, true),
	Entry("is allowed for the uninstall hook", "Job/peerwatch-cleanup", true),
	Entry("is not allowed for helm test", "Job/peerwatch-test", false),
)

var _ = It("The NetworkPolicy allows TCP between probers, whatever httpFrom allows", func() {
	all := render(`networkPolicy: {enabled: true, httpFrom: [{podSelector: {matchLabels: {app: prometheus}}}]}`)
	policy := get[networkingv1.NetworkPolicy](all, "NetworkPolicy/peerwatch-prober").Spec
	tcpPorts := HaveField("Ports", And(
		ConsistOf(HaveField("Port.IntVal", int32(7947)), HaveField("Port.IntVal", int32(7948))), HaveEach(HaveField("Protocol", HaveValue(Equal(corev1.ProtocolTCP))))))
	probers := ConsistOf(networkingv1.NetworkPolicyPeer{PodSelector: &policy.PodSelector})
	Expect(policy.Ingress).To(ContainElement(And(tcpPorts, HaveField("From", probers))))
	Expect(policy.Egress).To(ContainElement(And(tcpPorts, HaveField("To", probers))))
})

var _ = It("The manager is told when the probers use the host network", func() {
	Expect(render(`prober: {hostNetwork: true}`).args(manager)).To(ContainElement("--prober-host-network"))
	Expect(render("").args(manager)).NotTo(ContainElement("--prober-host-network"))
})

var _ = It("Values that are reused from 0.1.0 may lack eviction.settlingPeriod", func() {
	Expect(render(`eviction: {settlingPeriod: null}`).args(manager)).NotTo(ContainElement(ContainSubstring("settling-period")))
})

var _ = It("In another namespace, the manager may still read the kubelets' Leases", func() {
	binding := get[rbacv1.RoleBinding](render("", "--namespace=mesh"), "RoleBinding/peerwatch-manager-leases")
	Expect(binding.Namespace).To(Equal(corev1.NamespaceNodeLease))
	Expect(binding.Subjects).To(ConsistOf(HaveField("Namespace", "mesh")))
})
