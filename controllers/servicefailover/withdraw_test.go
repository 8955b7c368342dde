package servicefailover

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// createWebhook matches no request, so the API server never calls it.
func createWebhook(service *corev1.Service, resource string) {
	GinkgoHelper()
	configuration := &admissionv1.ValidatingWebhookConfiguration{GenerateName: "webhook-", Webhooks: []admissionv1.ValidatingWebhook{{
		Name: "test.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig:    admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: namespace, Name: service.Name}},
		MatchConditions: []admissionv1.MatchCondition{{Name: "never", Expression: "false"}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create}, APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource},
		}},
	}}}
	Expect(api.Create(ctx, configuration)).To(Succeed())
	DeferCleanup(func() error { return api.Delete(ctx, configuration) })
}

var _ = Describe("Withdrawal", func() {
	DescribeTable("takes a failed node's Service pods out, and no other pod", func(reason v1alpha1.Reason) {
		pod, noService, elsewhere := createReplicatedPod(), createPod("a"), createPod("c")
		createService(corev1.ServiceSpec{}, pod, elsewhere)
		startController()
		setReason("a", reason)
		waitForState(withdrawn, pod)
		Eventually(getStatus).WithArguments("a").Should(Equal(&v1alpha1.ServiceFailover{Withdrawn: []string{namespace + "/" + pod.Name}}))
		Eventually(getEventReasons).WithArguments(pod).Should(ConsistOf(v1alpha1.ReasonWithdrawnFromServices))
		Expect(getPodState(noService)).To(Equal(serving))
		Expect(getPodState(elsewhere)).To(Equal(serving))
	},
		Entry(nil, v1alpha1.ReasonUnreachable), Entry(nil, v1alpha1.ReasonIsolated), Entry(nil, v1alpha1.ReasonNodeHung),
	)

	DescribeTable("does nothing", func(reason v1alpha1.Reason) {
		pod := createReplicatedPod()
		setReason("a", reason)
		startController()
		setReason("c", v1alpha1.ReasonUnreachable)
		control := createPod("c")
		createService(corev1.ServiceSpec{}, control, createPod("b"))
		waitForState(withdrawn, control)
		expectStateStays(serving, pod)
	},
		Entry(nil, v1alpha1.ReasonClusterIPsUnreachable),
		Entry(nil, v1alpha1.ReasonProberDown), Entry(nil, v1alpha1.ReasonProbesBlocked), Entry(nil, v1alpha1.ReasonLargePacketsLost), Entry(nil, v1alpha1.ReasonRecovering),
	)

	It("ignores peerwatch's own pods, and Services that publish addresses that are not ready", func() {
		own := createReplicatedPod(func(p *corev1.Pod) { p.Labels["app.kubernetes.io/name"] = "peerwatch" })
		published, both := createPod("a"), createReplicatedPod()
		createService(corev1.ServiceSpec{PublishNotReadyAddresses: true}, published, createPod("b"))
		createService(corev1.ServiceSpec{PublishNotReadyAddresses: true}, both)
		setReason("a", v1alpha1.ReasonIsolated)
		startController()
		waitForState(withdrawn, both)
		expectStateStays(serving, own)
		Expect(getPodState(published)).To(Equal(serving))
	})

	It("waits until every Service of the pod has an endpoint on a working node, for each port", func() {
		pod := createReplicatedPod()
		second := createService(corev1.ServiceSpec{}, pod, createPod("c"))
		createSlice(second, "metrics", createPod("b"))
		setReason("a", v1alpha1.ReasonUnreachable)
		setReason("c", v1alpha1.ReasonUnreachable)
		startController()
		waitUntilKept(pod, v1alpha1.ReasonLastEndpoint)
		createSlice(second, "http", createPod("b"))
		waitForState(withdrawn, pod)
		Eventually(getEventReasons).WithArguments(pod).Should(ConsistOf(v1alpha1.ReasonKeptInServices, v1alpha1.ReasonWithdrawnFromServices))
	})

	It("keeps a pod that opts out", func() {
		pod := createReplicatedPod(func(p *corev1.Pod) { p.Labels[v1alpha1.LabelServiceFailover] = "false" })
		setReason("a", v1alpha1.ReasonUnreachable)
		startController()
		waitUntilKept(pod, v1alpha1.ReasonOptedOut)
	})

	It("starts only on current evidence and with the brake lifted, and neither undoes it", func() {
		pod := createReplicatedPod()
		guards.evidenceStale.Store(true)
		guards.brakeEngaged.Store(true)
		setReason("a", v1alpha1.ReasonUnreachable)
		startController()
		waitUntilKept(pod, v1alpha1.ReasonStaleEvidence)
		guards.evidenceStale.Store(false)
		waitUntilKept(pod, v1alpha1.ReasonTooManyPeersDown)
		guards.brakeEngaged.Store(false)
		waitForState(withdrawn, pod)

		guards.evidenceStale.Store(true)
		guards.brakeEngaged.Store(true)
		setReason("a", v1alpha1.ReasonRecovering)
		expectStateStays(withdrawn, pod)
	})

	Context("on a node that still reports", func() {
		expectKeptUntilTheNodeDies := func(pod *corev1.Pod, reason v1alpha1.Reason) {
			GinkgoHelper()
			setReason("a", v1alpha1.ReasonIsolated)
			startController()
			waitUntilKept(pod, reason)
			setReason("a", v1alpha1.ReasonUnreachable)
			waitForState(withdrawn, pod)
		}
		createServerPod := func() (*corev1.Pod, *corev1.Service) {
			Expect(api.Patch(ctx, &corev1.Node{Name: "a"}, mergePatch(`{"metadata":{"labels":{%q:"true"}}}`, controlPlaneLabel))).To(Succeed())
			pod := createPod("a")
			return pod, createService(corev1.ServiceSpec{}, pod, createPod("b"))
		}

		It("keeps a hostNetwork pod", func() {
			expectKeptUntilTheNodeDies(createReplicatedPod(func(p *corev1.Pod) { p.Spec.HostNetwork = true }), v1alpha1.ReasonHostNetworkPod)
		})
		It("keeps a pod behind a node-local Service", func() {
			pod := createPod("a")
			createService(corev1.ServiceSpec{InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyLocal)}, pod, createPod("b"))
			expectKeptUntilTheNodeDies(pod, v1alpha1.ReasonLocalTrafficPolicy)
		})
		It("keeps every pod if the probes use the host network", func() {
			options.HostNetworkProbes = true
			expectKeptUntilTheNodeDies(createReplicatedPod(), v1alpha1.ReasonHostNetworkProbes)
		})
		It("keeps a server's webhook pod", func() {
			pod, service := createServerPod()
			createWebhook(service, "configmaps")
			expectKeptUntilTheNodeDies(pod, v1alpha1.ReasonCalledByAPIServer)
		})
		It("keeps a server's APIService pod", func() {
			pod, service := createServerPod()
			apiService := &unstructured.Unstructured{}
			Expect(yaml.Unmarshal([]byte(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com}, spec: {
				group: example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: `+namespace+`, name: `+service.Name+`}}}`), apiService)).To(Succeed())
			Expect(api.Create(ctx, apiService)).To(Succeed())
			DeferCleanup(func() error { return api.Delete(ctx, apiService) })
			expectKeptUntilTheNodeDies(pod, v1alpha1.ReasonCalledByAPIServer)
		})

		It("refuses the kubelet's Ready, except for a webhook that the manager needs in order to start", func() {
			pod, webhookPod := createReplicatedPod(), createPod("a")
			createWebhook(createService(corev1.ServiceSpec{}, webhookPod, createPod("b")), "pods")
			setReason("a", v1alpha1.ReasonIsolated)
			_, stop := startController()
			waitForState(withdrawn, pod, webhookPod)
			stop()
			Expect(setPodCondition(pod, corev1.PodReady, corev1.ConditionTrue)).To(MatchError(ContainSubstring("peerwatch has withdrawn this pod")))
			Expect(setPodCondition(pod, corev1.ContainersReady, corev1.ConditionFalse)).To(Succeed())
			Expect(setPodCondition(webhookPod, corev1.PodReady, corev1.ConditionTrue)).To(Succeed())
			startController()
			waitForState(withdrawn, webhookPod)
		})
	})
})
