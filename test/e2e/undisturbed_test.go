//go:build linux && e2e

package e2e

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster"
)

// evictionWindow exceeds the examples' evict-after of 10 s by enough for a wrong eviction to have happened.
const evictionWindow = 10*time.Second + quiet

// usePauseImage lets an example run on a node that has no GPU and no model server image.
func usePauseImage(template *corev1.PodTemplateSpec) {
	template.Spec.Containers = []corev1.Container{{Name: "pause", Image: cluster.PauseImage}}
}

// startWorkload runs the Deployment example, which opts in to eviction, on one node until the spec ends.
func (l *lab) startWorkload(node string, changes ...func(*corev1.PodTemplateSpec)) (workload, corev1.Pod) {
	GinkgoHelper()
	Eventually(func() map[string]string { return l.node(node).Labels }).Should(HaveKey(v1alpha1.LabelBackendAvailable))
	w := l.launch(deploymentFile, "workload-"+rand.String(5), node, append(changes, usePauseImage)...)
	return w, w.awaitRunning(Equal(node))
}

func (l *lab) getCurrentPod(pod corev1.Pod) corev1.Pod {
	GinkgoHelper()
	var current corev1.Pod
	Expect(l.api.Get(ctx, client.ObjectKeyFromObject(&pod), &current)).To(Succeed())
	return current
}

// expectStillRunning asserts that no pod was evicted, deleted or failed.
func (l *lab) expectStillRunning(pods ...corev1.Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		Expect(l.getCurrentPod(pod)).To(And(
			HaveField("UID", pod.UID), HaveField("DeletionTimestamp", BeNil()), HaveField("Status.Phase", corev1.PodRunning)), pod.Name)
	}
}

// expectUndisturbed asserts that pod still runs, and that since its creation peerwatch has not tainted its node,
// set peerwatch.io/ready to false or made the peer INACTIVE.
func (l *lab) expectUndisturbed(pod corev1.Pod) {
	GinkgoHelper()
	l.expectStillRunning(pod)
	// The timestamp is truncated to seconds, and the previous spec may have healed within that second.
	Expect(l.since(pod.CreationTimestamp.Add(time.Second), func(c change) bool {
		return c.name == pod.Spec.NodeName &&
			(strings.Contains(c.to, "peerwatch.io/") || strings.Contains(c.to, "Node ready=false") || strings.Contains(c.to, "INACTIVE"))
	})).To(BeEmpty())
	Expect(l.node(pod.Spec.NodeName).Labels).To(HaveKey(v1alpha1.LabelBackendAvailable))
}

// killContainer sends SIGKILL to a pod's only container through its node's runtime.
func (l *lab) killContainer(pod *corev1.Pod) {
	GinkgoHelper()
	containerID := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	must(output(l.Node(pod.Spec.NodeName).Command(ctx, "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", containerID)))
}

// waitForNodeNotReady waits until the node lifecycle controller has given up on a node's kubelet.
func (l *lab) waitForNodeNotReady(name string) {
	GinkgoHelper()
	Eventually(func() []corev1.Taint { return l.node(name).Spec.Taints }).Should(ContainElement(HaveField("Key", corev1.TaintNodeUnreachable)))
}
