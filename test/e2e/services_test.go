//go:build linux && e2e

package e2e

import (
	"net"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

// stockFailureTime is less than the 40 s after which Kubernetes itself could take a pod out of its Services.
const stockFailureTime = 20 * time.Second

// serviceLab is a lab with a responder on each node, behind a ClusterIP Service and a headless one.
type serviceLab struct {
	*lab
	webPods map[string]*corev1.Pod
	targets map[string]traffic.Target
}

// The managers and the clients are on node1.
var _ = Describe("Service failover on four nodes", Ordered, ContinueOnFailure, func() {
	s := &serviceLab{lab: &lab{}}
	BeforeAll(func() {
		s.startPackaged(fourNodes...)
		s.install("--values", inCheckout("test/e2e/testdata/safety.yaml"))
		Expect(traffic.ImportResponder(ctx, s.Cluster)).To(Succeed())
		s.createWebServices(must(traffic.StartDNS(ctx, s.Cluster)))
	})

	Context("with the release installed", func() {
		s.guard()
		BeforeEach(s.waitUntilServing)
		defineRequestSpecs(s)
		definePathSpecs(s)
		defineWithdrawalRuleSpecs(s)
		defineNoWithdrawalSpecs(s)
		defineBudgetSpecs(s)
		defineDrainSpecs(s)
		defineRestorationSpecs(s)
	})

	It("helm uninstall restores the pods of an isolated node", func() {
		s.waitUntilServing()
		s.inject(fault.OverlayCut(node2))
		s.waitUntilWithdrawn(s.webPods[node2])
		s.helm("uninstall", "--wait")
		s.waitUntilReady(s.webPods[node2])
	})
})

func defineRequestSpecs(s *serviceLab) {
	DescribeTable("requests stop failing, and none fails while the node returns", func(node string, newFault func(string) fault.Fault, duration time.Duration) {
		loads := map[string]*traffic.Load{}
		for name, target := range s.targets {
			loads[name] = traffic.Start(target, 20)
			DeferCleanup(func() { loads[name].Stop() })
		}
		time.Sleep(time.Second)
		faultStart := time.Now()
		s.inject(newFault(node), node)
		s.waitUntilWithdrawn(s.webPods[node])
		Eventually(s.plugin).WithArguments("why", node).Should(MatchRegexp(`Withdrawn from their Services:\s+default/` + s.webPods[node].Name))
		time.Sleep(time.Until(faultStart.Add(duration)))

		Expect(s.Heal(ctx)).To(Succeed())
		s.waitUntilReady(s.webPods[node])
		readyAt := time.Now()
		measured("the pod is Ready after the taint's removal", readyAt.Sub(s.awaitChange(node, "Node ready=true")))
		s.heal()
		time.Sleep(2 * time.Second)
		for name, load := range loads {
			failures := traffic.GetFailureTimes(load.Stop(), faultStart)
			Expect(failures).NotTo(BeEmpty(), "%s: the fault must have been felt", name)
			measured(name+": the last failed request", slices.Max(failures))
			Expect(slices.Max(failures)).To(BeNumerically("<", stockFailureTime), name)
		}
	},
		Entry("overlay cut", node2, fault.OverlayCut, stockFailureTime+12*time.Second),
		Entry("power loss", full, node3, func(node string) fault.Fault { return fault.PowerLoss(node) }, 63*time.Second),
		Entry("power loss and a reboot", full, node4, func(node string) fault.Fault { return fault.PowerOff(node) }, 63*time.Second),
		Entry("overlay cut for a minute", full, node3, fault.OverlayCut, 63*time.Second),
		Entry("receives nothing", full, node2, fault.Deaf, 63*time.Second),
		Entry("sends nothing", full, node4, fault.Mute, 63*time.Second),
	)
}

func (s *serviceLab) createWebServices(resolver *net.Resolver) {
	s.webPods = map[string]*corev1.Pod{}
	for _, node := range s.names {
		s.webPods[node] = traffic.NewPod("web", node)
		Expect(s.api.Create(ctx, s.webPods[node])).To(Succeed())
	}
	clusterIP, headless := traffic.NewService("web", "web"), traffic.NewService("web-headless", "web")
	headless.Spec.ClusterIP = corev1.ClusterIPNone
	Expect(s.api.Create(ctx, clusterIP)).To(Succeed())
	Expect(s.api.Create(ctx, headless)).To(Succeed())
	s.targets = map[string]traffic.Target{}
	for _, network := range []string{"tcp", "udp"} {
		s.targets["ClusterIP "+network] = traffic.ToClusterIP(s.Node(node1), network, clusterIP)
		s.targets["headless "+network] = traffic.ToHeadless(s.Node(node1), network, headless, resolver)
	}
}

// waitUntilServing waits until every web pod is Ready and requests succeed on every path.
func (s *serviceLab) waitUntilServing() {
	GinkgoHelper()
	for _, pod := range s.webPods {
		s.waitUntilReady(pod)
	}
	for name, target := range s.targets {
		Eventually(target.Send).WithPolling(10*time.Millisecond).MustPassRepeatedly(30).Should(Succeed(), name)
	}
}

// createUntilSpecEnds stores an object, and deletes it after the spec.
func (l *lab) createUntilSpecEnds(object client.Object) {
	GinkgoHelper()
	Expect(l.api.Create(ctx, object)).To(Succeed())
	DeferCleanup(func() error {
		return l.api.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
	})
}

// startApp runs a responder on each of nodes behind a Service of its own, and returns the first pod.
func (s *serviceLab) startApp(change func(*corev1.Pod, *corev1.Service), nodes ...string) (first *corev1.Pod, _ *corev1.Service) {
	GinkgoHelper()
	app := "app-" + rand.String(5)
	service := traffic.NewService(app, app)
	for _, node := range slices.Backward(nodes) {
		first = traffic.NewPod(app, node)
		change(first, service)
		s.createUntilSpecEnds(first)
		s.waitUntilReady(first)
	}
	s.createUntilSpecEnds(service)
	Eventually(traffic.ToClusterIP(s.Node(nodes[0]), "tcp", service).Send).Should(Succeed())
	return first, service
}

func (s *serviceLab) refreshPod(pod *corev1.Pod) *corev1.Pod { return new(s.getCurrentPod(*pod)) }

func isServing(pod *corev1.Pod) bool { return readiness.IsReady(pod) && !readiness.IsWithdrawn(pod) }

func (s *serviceLab) waitUntilReady(pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(s.refreshPod).WithArguments(pod).Should(Satisfy(isServing), pod.Name)
}

func (s *serviceLab) waitUntilWithdrawn(pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(s.refreshPod).WithArguments(pod).Should(And(Satisfy(readiness.IsWithdrawn), Not(Satisfy(readiness.IsReady))), pod.Name)
}

// waitUntilKept waits until the pod's Peer gives the reason for which the pod stays in its Services.
func (s *serviceLab) waitUntilKept(pod *corev1.Pod, reason v1alpha1.Reason) {
	GinkgoHelper()
	Eventually(s.peer).WithArguments(pod.Spec.NodeName).Should(HaveField("Status.ServiceFailover", And(Not(BeNil()),
		HaveField("Kept", ContainElement(And(HaveField("Pod", "default/"+pod.Name), HaveField("Reason", string(reason))))))))
	s.waitUntilReady(pod)
}
