package servicefailover

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func createNode(name string) {
	GinkgoHelper()
	node := &corev1.Node{Name: name}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	Expect(api.Create(ctx, node)).To(Succeed())
	Expect(api.Create(ctx, &v1alpha1.Peer{Name: name, Spec: v1alpha1.PeerSpec{
		NodeName: name, Endpoint: "127.0.0.1:7947", EndpointEpoch: 1, PublicKey: make([]byte, 32), Announcement: []byte{1},
	}})).To(Succeed())
	Expect(api.Status().Patch(ctx, &v1alpha1.Peer{Name: name}, mergePatch(`{"status":{"acceptedEpoch":1}}`))).To(Succeed())
	setReason(name, v1alpha1.ReasonProven)
}

// setReason stores a verdict. A peer reports unless it is Unreachable.
func setReason(name string, reason v1alpha1.Reason) {
	GinkgoHelper()
	state, reporting := v1alpha1.StateSuspect, metav1.ConditionTrue
	switch reason {
	case v1alpha1.ReasonProven:
		state = v1alpha1.StateActive
	case v1alpha1.ReasonUnreachable:
		reporting = metav1.ConditionFalse
	}
	Expect(api.Status().Patch(ctx, &v1alpha1.Peer{Name: name}, mergePatch(
		`{"status":{"state":%q,"reason":%q,"proven":%t,"conditions":[{"type":"Reporting","status":%q,"reason":"Test","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`,
		state, reason, reason == v1alpha1.ReasonProven, reporting))).To(Succeed())
}

func createPod(node string, changes ...func(*corev1.Pod)) *corev1.Pod {
	GinkgoHelper()
	pod := &corev1.Pod{
		Namespace: namespace, GenerateName: "pod-", Labels: map[string]string{"app": "web"},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
	for _, change := range changes {
		change(pod)
	}
	Expect(api.Create(ctx, pod)).To(Succeed())
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue}}
	Expect(api.Status().Update(ctx, pod)).To(Succeed())
	return pod
}

// setPodCondition writes as a kubelet would.
func setPodCondition(pod *corev1.Pod, conditionType corev1.PodConditionType, status corev1.ConditionStatus) error {
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":%q}]}}`, conditionType, status)
	return api.Status().Patch(ctx, pod.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, patch))
}

// createService also creates the EndpointSlice that the stock controller would.
func createService(spec corev1.ServiceSpec, pods ...*corev1.Pod) *corev1.Service {
	GinkgoHelper()
	spec.Ports, spec.ClusterIP = []corev1.ServicePort{{Port: 80}}, corev1.ClusterIPNone
	service := &corev1.Service{Namespace: namespace, GenerateName: "service-", Spec: spec}
	Expect(api.Create(ctx, service)).To(Succeed())
	createSlice(service, "http", pods...)
	return service
}

func createSlice(service *corev1.Service, portName string, pods ...*corev1.Pod) {
	GinkgoHelper()
	slice := &discoveryv1.EndpointSlice{
		Namespace: namespace, GenerateName: service.Name + "-", AddressType: discoveryv1.AddressTypeIPv4,
		Labels: map[string]string{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: sliceController},
		Ports:  []discoveryv1.EndpointPort{{Name: &portName}},
	}
	for _, pod := range pods {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses: []string{"192.0.2.1"}, NodeName: &pod.Spec.NodeName, Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
			TargetRef: &corev1.ObjectReference{Kind: "Pod", Name: pod.Name, UID: pod.UID},
		})
	}
	Expect(api.Create(ctx, slice)).To(Succeed())
}

// createReplicatedPod returns a pod on a whose Service has another endpoint on b.
func createReplicatedPod(changes ...func(*corev1.Pod)) *corev1.Pod {
	GinkgoHelper()
	pod := createPod("a", changes...)
	createService(corev1.ServiceSpec{}, pod, createPod("b"))
	return pod
}

type podState string

const (
	serving   podState = "Ready"
	withdrawn podState = "withdrawn"
	// notReady has no condition of ours, and waits for its kubelet.
	notReady       podState = "not Ready"
	readyWithdrawn podState = "Ready and withdrawn"
)

func getPodState(pod *corev1.Pod) (podState, error) {
	current := &corev1.Pod{}
	err := api.Get(ctx, client.ObjectKeyFromObject(pod), current)
	states := map[[2]bool]podState{{true, false}: serving, {false, true}: withdrawn, {false, false}: notReady, {true, true}: readyWithdrawn}
	return states[[2]bool{readiness.IsReady(current), readiness.IsWithdrawn(current)}], err
}

func waitForState(expected podState, pods ...*corev1.Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		Eventually(getPodState).WithArguments(pod).Should(Equal(expected))
	}
}

func expectStateStays(expected podState, pod *corev1.Pod) {
	GinkgoHelper()
	Consistently(getPodState).WithArguments(pod).Should(Equal(expected))
}

func getStatus(node string) (*v1alpha1.ServiceFailover, error) {
	peer := &v1alpha1.Peer{}
	err := api.Get(ctx, client.ObjectKey{Name: node}, peer)
	return peer.Status.ServiceFailover, err
}

// waitUntilKept waits until the Peer says why the pod stays in its Services.
func waitUntilKept(pod *corev1.Pod, reason v1alpha1.Reason) {
	GinkgoHelper()
	Eventually(getStatus).WithArguments(pod.Spec.NodeName).Should(And(Not(BeNil()),
		HaveField("Kept", ContainElement(v1alpha1.KeptPod{Pod: namespace + "/" + pod.Name, Reason: string(reason)}))))
	Expect(getPodState(pod)).To(Equal(serving))
}

func getEventReasons(pod *corev1.Pod) (reasons []v1alpha1.Reason, _ error) {
	var events eventsv1.EventList
	err := api.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"regarding.name": pod.Name})
	for _, event := range events.Items {
		reasons = append(reasons, v1alpha1.Reason(event.Reason))
	}
	return reasons, err
}
