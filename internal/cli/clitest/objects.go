package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/version"
)

// Labels are those that the chart gives a component.
func Labels(component string) map[string]string {
	return map[string]string{cluster.LabelName: "peerwatch", cluster.LabelComponent: component, cluster.LabelVersion: version.Version}
}

// Create stores objects.
func (r *Rig) Create(objects ...client.Object) {
	r.T.Helper()
	for _, object := range objects {
		r.Expect(r.Client.Create(r.Ctx, object)).To(gomega.Succeed())
	}
}

// Node creates a Ready Node.
func (r *Rig) Node(name string) { r.Create(newNode(name)) }

// newNode lists images as a kubelet does, since they are most of a Node's size.
func newNode(name string) *corev1.Node {
	node := &corev1.Node{Name: name}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	for i := range 30 {
		image := fmt.Sprintf("registry.example/team/service-%d", i)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{image + "@sha256:" + strings.Repeat("0f", 32), image + ":1.2.3"}})
	}
	return node
}

// Pod creates one of the chart's pods, running and ready.
func (r *Rig) Pod(component, node string, args ...string) *corev1.Pod {
	pod := newPod(component, node, args...)
	r.Expect(r.store(pod)).To(gomega.Succeed())
	return pod
}

func newPod(component, node string, args ...string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: Namespace, Name: component + "-" + node, Labels: Labels(component),
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: component, Image: "peerwatch", Args: args}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: component, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
		},
	}
}

// store creates an object with its status, which takes two writes.
func (r *Rig) store(object client.Object) error {
	created := object.DeepCopyObject().(client.Object)
	if err := r.Client.Create(r.Ctx, created); err != nil {
		return err
	}
	if _, reported := object.(*v1alpha1.PeerObservation); reported { // as a prober's second write does
		created.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
		if err := r.Client.Update(r.Ctx, created); err != nil {
			return err
		}
	}
	object.SetResourceVersion(created.GetResourceVersion())
	return r.Client.Status().Update(r.Ctx, object, client.FieldOwner("peerwatch-manager"))
}

// CrashLoop reports a prober's pod as a kubelet would.
func (r *Rig) CrashLoop(node string) {
	pod := &corev1.Pod{}
	r.Expect(r.Client.Get(r.Ctx, client.ObjectKey{Namespace: Namespace, Name: cluster.Prober + "-" + node}, pod)).To(gomega.Succeed())
	pod.Status.Conditions[0].Status = corev1.ConditionFalse
	pod.Status.ContainerStatuses[0] = corev1.ContainerStatus{
		Name: cluster.Prober, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}},
	}
	r.Expect(r.Client.Status().Update(r.Ctx, pod)).To(gomega.Succeed())
}

// Lease makes it look as if a controller had just renewed its Lease. Its own clock is weeks off.
func (r *Rig) Lease(holder string, seconds int32) {
	lease := &coordinationv1.Lease{Namespace: Namespace, Name: cluster.LeaseName}
	r.Expect(client.IgnoreNotFound(r.Client.Delete(r.Ctx, lease))).To(gomega.Succeed())
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: &seconds, RenewTime: new(metav1.NewMicroTime(time.Now().AddDate(0, 0, -20)))}
	r.Create(lease)
}

// User returns the flag that makes the plugin a new user with these rights. They take a moment to apply.
func (r *Rig) User(name string, rules ...rbacv1.PolicyRule) string {
	name = fmt.Sprintf("%s-%s", name, rand.String(5))
	user, err := r.AddUser(envtest.User{Name: name}, nil)
	r.Expect(err).NotTo(gomega.HaveOccurred())
	config, err := user.KubeConfig()
	r.Expect(err).NotTo(gomega.HaveOccurred())
	path := filepath.Join(r.T.TempDir(), "kubeconfig")
	r.Expect(os.WriteFile(path, config, 0o600)).To(gomega.Succeed())
	named := metav1.ObjectMeta{Name: name}
	r.Create(&rbacv1.ClusterRole{ObjectMeta: named, Rules: rules}, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name}},
	})
	return "--kubeconfig=" + path
}
