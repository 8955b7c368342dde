//go:build linux && e2e

package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

func defineWithdrawalRuleSpecs(s *serviceLab) {
	It("an isolated node keeps the pods that its own clients need, and loses them when it dies", full, func() {
		unchanged := func(*corev1.Pod, *corev1.Service) {}
		s.kubectl("label", "node", node3, "node-role.kubernetes.io/control-plane=true")
		defer s.kubectl("label", "node", node3, "node-role.kubernetes.io/control-plane-")
		hostNetwork, _ := s.startApp(func(p *corev1.Pod, _ *corev1.Service) { p.Spec.HostNetwork = true }, node3, node1)
		local, localService := s.startApp(func(_ *corev1.Pod, service *corev1.Service) {
			service.Spec.InternalTrafficPolicy = new(corev1.ServiceInternalTrafficPolicyLocal)
		}, node3, node1)
		webhook, webhookService := s.startApp(unchanged, node3, node1)
		s.createUntilSpecEnds(newUnusedWebhook(webhookService))
		optedOut, _ := s.startApp(func(p *corev1.Pod, _ *corev1.Service) { p.Labels[v1alpha1.LabelServiceFailover] = "false" }, node3, node1)
		published, _ := s.startApp(func(_ *corev1.Pod, service *corev1.Service) { service.Spec.PublishNotReadyAddresses = true }, node3, node1)
		last, lastService := s.startApp(unchanged, node3)

		s.inject(fault.OverlayCut(node3), node3)
		s.waitUntilWithdrawn(s.webPods[node3])
		s.waitUntilKept(hostNetwork, v1alpha1.ReasonHostNetworkPod)
		s.waitUntilKept(local, v1alpha1.ReasonLocalTrafficPolicy)
		s.waitUntilKept(webhook, v1alpha1.ReasonCalledByAPIServer)
		s.waitUntilKept(optedOut, v1alpha1.ReasonOptedOut)
		s.waitUntilKept(last, v1alpha1.ReasonLastEndpoint)
		Consistently(traffic.ToClusterIP(s.Node(node3), "tcp", localService).Send).WithTimeout(time.Second).Should(Succeed())
		Expect(s.plugin("why", node3)).To(ContainSubstring("(LocalTrafficPolicy)"))

		By("giving the last endpoint a replica, and taking it away again")
		replica := traffic.NewPod(lastService.Name, node4)
		Expect(s.api.Create(ctx, replica)).To(Succeed())
		s.waitUntilWithdrawn(last)
		Expect(s.api.Delete(ctx, replica)).To(Succeed())
		s.waitUntilKept(last, v1alpha1.ReasonLastEndpoint)

		s.inject(fault.PowerLoss(node3))
		for _, pod := range []*corev1.Pod{hostNetwork, local, webhook} {
			s.waitUntilWithdrawn(pod)
		}
		for _, pod := range []*corev1.Pod{optedOut, published, last, s.proberOn(node3)} {
			Expect(s.refreshPod(pod)).NotTo(Satisfy(readiness.IsWithdrawn), pod.Name)
		}
	})
}

// newUnusedWebhook has no rules, so the API server never calls it.
func newUnusedWebhook(service *corev1.Service) *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{Name: service.Name, Webhooks: []admissionv1.ValidatingWebhook{{
		Name: "unused.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: service.Namespace, Name: service.Name}},
	}}}
}

func defineNoWithdrawalSpecs(s *serviceLab) {
	expectNoWithdrawal := func(duration time.Duration, startFault func()) {
		GinkgoHelper()
		getWithdrawals := func() []corev1.Event {
			var events corev1.EventList
			Expect(s.api.List(ctx, &events, client.MatchingFields{"reason": string(v1alpha1.ReasonWithdrawnFromServices)})).To(Succeed())
			return slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return e.EventTime.Time.Before(s.began) })
		}
		s.victims = s.names
		startFault()
		Consistently(func() []corev1.Pod { return s.pods(client.MatchingLabels{"app": "web"}) }).WithTimeout(duration).WithPolling(250 * time.Millisecond).
			Should(HaveEach(Satisfy(func(pod corev1.Pod) bool { return isServing(&pod) })))
		Expect(getWithdrawals()).To(BeEmpty())
	}
	DescribeTable("nothing is withdrawn", full, func(f fault.Fault) { expectNoWithdrawal(20*time.Second, func() { s.inject(f) }) },
		Entry("when a node loses only the API", fault.APICut(node2)),
		Entry("when one pair cannot talk", fault.PairCut(node2, node3)),
		Entry("in an even split", fault.Split([]string{node1, node2}, []string{node3, node4})),
		Entry("when a node drops only the UDP probes", fault.DropProbes(node4)),
		Entry("when a prober is frozen", fault.FreezeContainer(node2, "prober")),
		Entry("when a prober is throttled", fault.ThrottleContainer(node3, "prober")),
		Entry("at 30% loss on one node", fault.Loss(node4, 30)),
		Entry("at 20% loss on every link", fault.LossEverywhere(20)),
	)
	DescribeTable("nothing is withdrawn when a prober ends", full, func(node string, f fault.Fault) {
		expectNoWithdrawal(20*time.Second, func() {
			s.inject(f)
			s.killContainer(s.proberOn(node))
		})
	},
		Entry("on a node that has lost the API", node2, fault.APICut(node2)),
		Entry("after its kubelet has stopped", node4, fault.StopKubelet(node4)),
	)
	It("nothing is withdrawn when a node stalls for a second", full, func() {
		expectNoWithdrawal(quiet, func() {
			s.inject(fault.Stall(node2))
			time.Sleep(time.Second)
			Expect(s.Heal(ctx)).To(Succeed())
		})
	})
	It("nothing is withdrawn when the probers are rolled out", full, func() {
		expectNoWithdrawal(20*time.Second, func() { s.kubectl("rollout", "restart", "daemonset/peerwatch-prober") })
	})
	It("nothing is withdrawn when a prober crash-loops", full, func() {
		defer s.crashLoop(node4)()
		expectNoWithdrawal(20*time.Second, func() {})
	})
}

func defineBudgetSpecs(s *serviceLab) {
	DescribeTable("two of six replicas are on a dead node, under a budget of one disruption: both move", full, func(policy policyv1.UnhealthyPodEvictionPolicyType) {
		s.kubectl("cordon", node1)
		defer s.kubectl("uncordon", node1)
		app := s.startSixReplicas(policy, enableEviction)

		s.inject(fault.PowerLoss(node4), node4)
		Eventually(app.getServingNodes).Should(And(HaveLen(6), Not(ContainElement(node4))))
		measured("six replicas serve again", time.Since(s.began))
	},
		Entry(nil, policyv1.IfHealthyBudget), Entry(nil, policyv1.AlwaysAllow),
	)
}

func enableEviction(pod *corev1.Pod) {
	pod.Labels[v1alpha1.LabelEvict], pod.Annotations = "true", map[string]string{v1alpha1.AnnotationEvictAfter: "5s"}
}

// startSixReplicas runs a Deployment with a Service and a budget of maxUnavailable 1. It waits
// until node2, node3 and node4 have two replicas each, so the caller must have cordoned node1.
func (s *serviceLab) startSixReplicas(policy policyv1.UnhealthyPodEvictionPolicyType, changes ...func(*corev1.Pod)) workload {
	GinkgoHelper()
	name := "app-" + rand.String(5)
	pod, selector := traffic.NewPod(name, ""), &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		TopologyKey: corev1.LabelHostname, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector,
		NodeTaintsPolicy: new(corev1.NodeInclusionPolicyHonor),
	}}
	for _, change := range changes {
		change(pod)
	}
	app := workload{s.lab, name}
	s.createUntilSpecEnds(traffic.NewService(name, name))
	s.createUntilSpecEnds(&policyv1.PodDisruptionBudget{Namespace: pod.Namespace, Name: name, Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: selector, MaxUnavailable: new(intstr.FromInt32(1)), UnhealthyPodEvictionPolicy: &policy,
	}})
	s.createUntilSpecEnds(&appsv1.Deployment{Namespace: pod.Namespace, Name: name, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(6)), Selector: selector, Template: corev1.PodTemplateSpec{Labels: pod.Labels, Annotations: pod.Annotations, Spec: pod.Spec},
	}})
	Eventually(app.getServingNodes).Should(ConsistOf(node2, node2, node3, node3, node4, node4))
	return app
}

// getServingNodes returns the node of each pod that is a ready endpoint.
func (w workload) getServingNodes() (nodes []string) {
	for _, pod := range w.pods() {
		if isServing(&pod) && pod.DeletionTimestamp == nil {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	return nodes
}

func defineRestorationSpecs(s *serviceLab) {
	scaleManagers := func(replicas string) {
		s.kubectl("scale", "deployment/peerwatch-manager", "--replicas="+replicas)
		if replicas == "0" {
			Eventually(s.pods).WithArguments(component("manager")).Should(BeEmpty())
		}
	}

	It("an override, switching the feature off and observe-only each restore an isolated node's pods", full, func() {
		pod := s.webPods[node2]
		s.inject(fault.OverlayCut(node2), s.names...)
		s.waitUntilWithdrawn(pod)
		must(s.plugin("hold", node2, "--in-service", "--reason=testing"))
		s.waitUntilKept(pod, v1alpha1.ReasonHeldInService)
		must(s.plugin("release", node2))
		s.waitUntilWithdrawn(pod)
		for _, values := range [][2]string{{"serviceFailover.enabled=false", "serviceFailover.enabled=true"}, {"observeOnly=true", "observeOnly=false"}} {
			s.runDocumentedUpgrade("--set", values[0])
			s.waitUntilReady(pod)
			s.runDocumentedUpgrade("--set", values[1])
			s.waitUntilWithdrawn(pod)
		}
	})

	It("with no controller a pod stays withdrawn, until the command that doctor gives or a new leader restores it", full, func() {
		pod := s.webPods[node3]
		s.inject(fault.OverlayCut(node3), node3)
		s.waitUntilWithdrawn(pod)
		scaleManagers("0")
		defer scaleManagers("2")
		Consistently(s.refreshPod).WithArguments(pod).WithTimeout(12 * time.Second).ShouldNot(Satisfy(readiness.IsReady))
		Eventually(s.getDoctorFindings).WithPolling(time.Second).Should(ContainElement(And(
			HaveField("Message", ContainSubstring(pod.Name)), HaveField("Remedy", ContainSubstring("kubectl peers cleanup --pods-only")))))
		must(s.plugin("cleanup", "--pods-only"))
		s.waitUntilReady(pod)

		scaleManagers("2")
		s.waitUntilWithdrawn(pod)
		scaleManagers("0")
		Expect(s.Heal(ctx)).To(Succeed())
		scaleManagers("2")
		s.waitUntilReady(pod)
	})
}
