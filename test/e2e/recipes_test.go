//go:build linux && e2e

package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// defineRecipeSpecs check that the shipped examples pass the kubelet's admission while the node's labels show a fault.
func defineRecipeSpecs(l *lab) {
	It("the examples keep running when the kubelet of a held node with a failed backend restarts", func() {
		w, pod := l.startWorkload(node2)
		jobPod := l.launch(jobFile, "recipe-job", node2, usePauseImage).awaitRunning(Equal(node2))
		daemonPod := l.startDaemonSet(w, node2)
		l.victims = []string{node2}

		must(l.plugin("hold", node2, "--reason=testing"))
		defer func() { must(l.plugin("release", node2)) }()
		l.setGPUProblem(node2, corev1.ConditionTrue)
		defer l.setGPUProblem(node2, corev1.ConditionFalse)
		l.awaitChange(node2, v1alpha1.TaintHeld)
		Eventually(func() map[string]string { return l.node(node2).Labels }).Should(And(
			Not(HaveKey(v1alpha1.LabelBackendAvailable)), HaveKeyWithValue(v1alpha1.LabelReady, "true")))

		Expect(l.RestartKubelet(node2)).To(Succeed())
		// The kubelet admits its existing pods before it starts a new one.
		l.launch(jobFile, "after-restart", node2, usePauseImage, func(template *corev1.PodTemplateSpec) { template.Spec.NodeName = node2 }).awaitRunning(Equal(node2))
		time.Sleep(quiet)
		l.expectStillRunning(pod, jobPod, daemonPod)
	})

	It("a pod that needs backend-available stays Pending on a node without it", func() {
		l.setGPUProblem(node3, corev1.ConditionTrue)
		defer l.setGPUProblem(node3, corev1.ConditionFalse)
		Eventually(func() map[string]string { return l.node(node3).Labels }).ShouldNot(HaveKey(v1alpha1.LabelBackendAvailable))
		w := l.launch(deploymentFile, "gated", node3, usePauseImage, func(template *corev1.PodTemplateSpec) {
			template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node3}
		})
		Eventually(w.pods).Should(ConsistOf(HaveField("Status.Conditions", ContainElement(And(
			HaveField("Reason", corev1.PodReasonUnschedulable), HaveField("Message", ContainSubstring("missing required label")))))))
		l.setGPUProblem(node3, corev1.ConditionFalse)
		w.awaitRunning(Equal(node3))
	})

	It("the examples restart in place when their node reboots", full, func() {
		w, pod := l.startWorkload(node4, func(template *corev1.PodTemplateSpec) { delete(template.Labels, v1alpha1.LabelEvict) })
		daemonPod := l.startDaemonSet(w, node4)
		l.inject(fault.PowerOff(node4), node4)
		l.awaitChange(node4, unreachableTaint)
		Eventually(func() map[string]string { return l.node(node4).Labels }).Should(And(
			Not(HaveKey(v1alpha1.LabelBackendAvailable)), HaveKeyWithValue(v1alpha1.LabelReady, "false")))
		l.heal()
		for _, p := range []corev1.Pod{pod, daemonPod} {
			Eventually(l.getCurrentPod).WithArguments(p).Should(HaveField("Status.ContainerStatuses",
				ConsistOf(And(HaveField("RestartCount", BeEquivalentTo(1)), HaveField("Ready", true)))))
		}
		l.expectStillRunning(pod, daemonPod)
	})
}

func (l *lab) setGPUProblem(node string, status corev1.ConditionStatus) {
	GinkgoHelper()
	l.kubectl("patch", "node", node, "--subresource=status", "--patch", fmt.Sprintf(`{"status":{"conditions":[{"type":"GPUProblem","status":%q}]}}`, status))
}

// startDaemonSet runs the pod template of a Deployment as a DaemonSet on one node, until the spec ends.
func (l *lab) startDaemonSet(source workload, node string) corev1.Pod {
	GinkgoHelper()
	var deployment appsv1.Deployment
	Expect(l.api.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: source.name}, &deployment)).To(Succeed())
	name, template := source.name+"-daemon", deployment.Spec.Template
	template.Labels["app"] = name
	template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
	daemonSet := &appsv1.DaemonSet{Namespace: metav1.NamespaceDefault, Name: name, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}, Template: template,
	}}
	Expect(l.api.Create(ctx, daemonSet)).To(Succeed())
	DeferCleanup(func() error { return l.api.Delete(ctx, daemonSet) })
	return workload{l, name}.awaitRunning(Equal(node))
}
