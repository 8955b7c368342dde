package bench

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// workerNode is about as large as a kubelet's, since each patch and each watch event carries all of it.
func workerNode(name string) *corev1.Node {
	room := corev1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("110"), gpu: resource.MustParse("1")}
	node := &corev1.Node{
		Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelInstanceTypeStable: "k3s",
		},
		Status: corev1.NodeStatus{Capacity: room, Allocatable: room},
	}
	for kind, status := range map[corev1.NodeConditionType]corev1.ConditionStatus{
		corev1.NodeReady: "True", corev1.NodeMemoryPressure: "False", corev1.NodeDiskPressure: "False", corev1.NodePIDPressure: "False",
	} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: kind, Status: status, Reason: "KubeletSays", Message: "kubelet is posting its status",
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		})
	}
	for i := range 20 {
		image := fmt.Sprint("registry.example/team/image-", i)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{
			Names: []string{fmt.Sprintf("%s@sha256:%x", image, sha256.Sum256([]byte(image))), image + ":1.0"}, SizeBytes: 1 << 28,
		})
	}
	return node
}

const gpu corev1.ResourceName = "nvidia.com/gpu"

// proberPod has a status that says it runs, which a Create drops.
func proberPod(node string) *corev1.Pod {
	return &corev1.Pod{
		Name: node, Namespace: metav1.NamespaceDefault,
		Labels: map[string]string{"app.kubernetes.io/name": "peerwatch", "app.kubernetes.io/component": "prober"},
		Spec:   corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "prober", Image: "peerwatch"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
			{Name: "prober", Image: "peerwatch", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
		}},
	}
}
