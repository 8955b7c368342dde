package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
)

var _ = Describe("BackendReady", Ordered, func() {
	var (
		a, b *fakeProber
		past history
	)
	expect := func(status metav1.ConditionStatus, reason, label string) {
		GinkgoHelper()
		awaitPeer("b", haveCondition("BackendReady", status, reason))
		Eventually(node).WithArguments("b").Should(HaveField("Labels", HaveKeyWithValue(v1alpha1.LabelBackendReady, label)))
		past.expectUntouched("a", "b")
	}
	offer := func(gpus string) {
		setNodeStatus("b", func(s *corev1.NodeStatus) {
			s.Allocatable = corev1.ResourceList{"nvidia.com/gpu": resource.MustParse(gpus)}
		})
	}
	sign := func(backend membership.Backend) {
		b.backend = backend
		store(a.newSignedReport(b, reachable))
	}
	BeforeAll(func() {
		startManager(longReportTimeout, "--backend-min-allocatable-gpus=2", "--backend-node-conditions=gpuunhealthy")
		all := startFakeProbers("a", "b")
		a, b, past = all[0], all[1], record()
	})

	It("follows the Node's allocatable GPUs", func() {
		expect(metav1.ConditionFalse, "TooFewGPUs", "false")
		offer("2")
		expect(metav1.ConditionTrue, "ChecksPass", "true")
		offer("1")
		expect(metav1.ConditionFalse, "TooFewGPUs", "false")
		Eventually(events).WithArguments("Peer", "b").Should(ContainElement("Warning TooFewGPUs: BackendReady is False. The Node offers 1 of 2 GPUs."))
		offer("8")
	})

	It("follows what the peer signed", func() {
		sign(membership.Backend{State: membership.BackendOffline, Message: "vllm: refused"})
		expect(metav1.ConditionFalse, "BackendOffline", "false")
		sign(membership.Backend{State: membership.BackendDegraded})
		expect(metav1.ConditionFalse, "BackendDegraded", "false")
		sign(membership.Backend{State: membership.BackendReady, GPUs: []membership.GPU{{Name: "H200", Count: 8}}, Models: []string{"llama"}})
		expect(metav1.ConditionTrue, "ChecksPass", "true")
		Expect(kubectl("get", "peers", "b", "-o=wide")).To(MatchRegexp(`ENDPOINT +BACKEND +CAPABILITIES\n.* 127.0.0.1:7947 +Ready +8x H200, llama\n`))
	})

	It("keeps a state that it does not know, which is not ready", func() {
		sign(membership.Backend{State: "Warming"})
		expect(metav1.ConditionUnknown, "UnrecognizedState", "false")
		Expect(peer("b")).To(HaveField("Status.Backend.State", BeEquivalentTo("Warming")))
	})

	It("follows the named Node conditions, and no others", func() {
		addNodeCondition("b", corev1.NodeDiskPressure, corev1.ConditionTrue)
		addNodeCondition("b", "GPUUnhealthy", corev1.ConditionFalse)
		sign(membership.Backend{State: membership.BackendReady})
		expect(metav1.ConditionTrue, "ChecksPass", "true")
		setNodeStatus("b", func(s *corev1.NodeStatus) {
			for i := range s.Conditions {
				s.Conditions[i].Status = corev1.ConditionTrue
			}
		})
		expect(metav1.ConditionFalse, "NodeProblem", "false")
	})
})
