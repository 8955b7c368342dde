package cli_test

import (
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/internal/membership"
)

func policy(name string) (*admissionv1.ValidatingAdmissionPolicy, *admissionv1.ValidatingAdmissionPolicyBinding) {
	named := metav1.ObjectMeta{Name: name, Labels: clitest.Labels("policy")}
	return &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			APIGroups:  []string{"example.com"}, APIVersions: []string{"*"}, Resources: []string{"*"}}}},
		Validations: []admissionv1.Validation{{Expression: "true"}},
	}}, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: named.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
}

// doctorFixture waits for the findings of doctor. Each step leaves the cluster healthy again, so each problem is seen alone.
type doctorFixture struct{ *clitest.Rig }

func (p doctorFixture) well(notes ...string) {
	p.T.Helper()
	p.Eventually(func(g Gomega) {
		result := p.Run("doctor")
		g.Expect(result).To(And(HaveField("Status", 0), HaveField("Out", HaveSuffix("\nAll is well.\n"))))
		for _, note := range notes {
			g.Expect(result.Prose()).To(ContainSubstring(note))
		}
	}).Should(Succeed())
}

func (p doctorFixture) has(check, message, remedy string) {
	p.T.Helper()
	p.Eventually(func(g Gomega) {
		g.Expect(clitest.JSON[report.Diagnosis](p.Rig, "doctor").Findings).To(ContainElement(And(
			HaveField("Check", check), HaveField("Outcome", report.Problem),
			HaveField("Message", ContainSubstring(message)), HaveField("Remedy", ContainSubstring(remedy)),
		)))
		g.Expect(p.Run("doctor")).To(And(HaveField("Status", 1), HaveField("Err", ""), HaveField("Out", MatchRegexp(`problems? found.\n\z`))))
	}).Should(Succeed())
}

func TestDoctorChecksTheInstallation(t *testing.T) {
	p := doctorFixture{clitest.New(t)}
	p.has("controller", "there is no Lease peerwatch-manager", "component=manager")
	p.has("probers", "There is no prober pod", "Helm")
	p.Start(three)
	manager := p.Pod(cluster.Manager, "n1")

	p.Create(policy("peerwatch-manager"))
	p.Create(policy("peerwatch-withdrawal"))
	rule, binding := policy("peerwatch-prober")
	p.has("policy", "ValidatingAdmissionPolicy peerwatch-prober is missing", "Helm")
	p.Create(rule)
	p.has("policy", "No binding enforces the policy peerwatch-prober", "Helm")
	p.Create(binding)
	p.well("Nodes with a Peer: 3 of 3", "all at dev")

	p.Node("n4")
	p.has("nodes", "No prober pod and no Peer: n4.", "describe daemonset")
	pod := p.Pod(cluster.Prober, "n4")
	p.has("nodes", "A prober pod but no Peer: n4.", "Its log says why")
	p.CrashLoop("n4")
	p.has("probers", "Down, 1 of 4: n4 (CrashLoopBackOff).", "kubectl -n default describe pod prober-n4")
	p.Expect(p.Client.Delete(p.Ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
	daemonSet := &appsv1.DaemonSet{Namespace: clitest.Namespace, Name: "prober", Labels: pod.Labels, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: corev1.PodSpec{Containers: pod.Spec.Containers}},
	}}
	p.Create(daemonSet)
	p.has("rollout", "has not yet processed", "kube-controller-manager")
	daemonSet.Status.ObservedGeneration = daemonSet.Generation
	p.Expect(p.Client.Status().Update(p.Ctx, daemonSet)).To(Succeed())
	p.well("and so not watched: n4.")

	manager.Labels[cluster.LabelVersion] = "0.2.0"
	p.Expect(p.Client.Update(p.Ctx, manager)).To(Succeed())
	p.has("versions", "the manager is at 0.2.0 (1 pod), the probers at dev (3 pods)", "rollout")
	p.Expect(p.Run("version").Out).To(Equal("plugin:   dev\nmanager:  0.2.0 (1 pod)\nprober:   dev (3 pods)\n"))

	p.Stop()
	p.Lease("crashed", 1)
	p.has("controller", "the Lease default/peerwatch-manager was last written", "kubectl peers cleanup")
}

func TestDoctorChecksTheMesh(t *testing.T) {
	p := doctorFixture{clitest.New(t)}
	p.Create(policy("peerwatch-manager"))
	p.Create(policy("peerwatch-withdrawal"))
	p.Create(policy("peerwatch-prober"))
	p.Start(three)
	p.SetBackend("n3", membership.Backend{State: membership.BackendOffline, Message: "nvidia-smi hangs"})
	p.has("peers", "Backend not ready (BackendOffline): n3.", "why n3")
	p.Expect(p.Run("hold", "n3", "--reason", "new GPU on order").Status).To(BeZero())
	p.well(`Held by an operator: n3 (out of service, "new GPU on order")`)

	p.Break(clitest.Fault{Drop: func(k packet) bool { return k.Touches("n1") && k.Touches("n2") }})
	p.has("links", "n2 -> n1 (relayed) and n1 -> n2 (relayed)", "kubectl peers matrix")
	p.Break(clitest.Fault{Drop: func(packet) bool { return true }})
	p.has("links", "the probe port is blocked", "Allow UDP 7947")
	p.Break(clitest.PowerOff("n2"))
	p.has("peers", "SUSPECT (Unreachable): n2.", "why n2")

	// A proxy writer that alters a report gets no hearing, however new it claims to be.
	var reports v1alpha1.PeerObservationList
	p.Expect(p.Client.List(p.Ctx, &reports, client.MatchingFields{"spec.observer": "n1", "spec.target": "n2"})).To(Succeed())
	forged := &v1alpha1.PeerObservation{Spec: reports.Items[0].Spec}
	forged.Spec.Carrier, forged.Spec.Route, forged.Spec.ChainDepth = "n3", "Gossip", 1
	forged.Spec.Sequence, forged.Spec.DirectStatus = 1<<40, "REACHABLE"
	forged.Name = forged.Spec.ObjectName()
	p.Create(forged)
	p.has("reports", "by writer: n3 (FieldMismatch).", "inspect that machine")
	p.Eventually(func() []report.Link { return clitest.JSON[report.Why](p.Rig, "why", "n2").Inbound }).Should(
		And(HaveLen(2), HaveEach(HaveField("State", report.Silent))))
}
