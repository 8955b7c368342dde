//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/chart/admissioncheck"
)

var _ = Describe("The release in the cluster of KUBECONFIG", Label("existing"), Ordered, ContinueOnFailure, func() {
	s := &site{command: exec.CommandContext}
	BeforeAll(func() {
		s.config = must(config.GetConfig())
		s.api = must(apiserver.NewClient(s.config))
		s.token = func(pod *corev1.Pod) string { return must(admissioncheck.Token(ctx, s.api, pod)) }
		var managers appsv1.DeploymentList
		Expect(s.api.List(ctx, &managers, component("manager"))).To(Succeed())
		Expect(managers.Items).To(HaveLen(1), "install the chart first")
		s.namespace, s.release = managers.Items[0].Namespace, managers.Items[0].Labels["app.kubernetes.io/instance"]
	})
	faultFree(s)
})

// faultFree holds the specs that are safe on any cluster. They store nothing but the Job of `helm test`.
func faultFree(s *site) {
	It("proves every node that has a prober", func() {
		probers := s.pods(component("prober"))
		Expect(probers).NotTo(BeEmpty())
		Eventually(func(g Gomega) {
			for _, pod := range probers {
				var peer v1alpha1.Peer
				g.Expect(s.api.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &peer)).To(Succeed())
				g.Expect(peer.Status.Proven).To(BeTrue(), "%s: %s", peer.Name, peer.Status.Message)
				g.Expect(peer.Status.Endpoint).To(ContainSubstring(pod.Status.PodIP))
			}
		}).Should(Succeed())
	})

	It("passes helm test and kubectl peers doctor", func() {
		Expect(s.helm("test")).To(MatchRegexp(`Phase: +Succeeded`))
		Eventually(s.plugin).WithArguments("doctor").ShouldNot(BeEmpty())
	})

	It("confines a prober's token to its own node's objects", func() {
		probers := s.pods(component("prober"))
		if len(probers) < 2 {
			Skip("one node has nobody else to speak for")
		}
		prober := must(admissioncheck.As(s.config, s.token(&probers[0])))
		own, other := s.objectsOf(probers[0].Spec.NodeName), s.objectsOf(probers[1].Spec.NodeName)
		for what, write := range admissioncheck.Allowed(own, other) {
			Expect(write(ctx, prober)).To(Succeed(), what)
		}
		for what, write := range admissioncheck.Forbidden(s.api, own, other) {
			Expect(write(ctx, prober)).To(MatchError(apierrors.IsForbidden, "IsForbidden"), what)
		}
	})

	It("serves every metric that the dashboard, the alerts and the manual name", func() {
		probers := s.pods(component("prober"))
		if len(probers) < 2 {
			Skip("one node has no link to measure")
		}
		core := must(corev1client.NewForConfig(s.config))
		var scraped strings.Builder
		for _, pod := range []*corev1.Pod{must(s.leader()), &probers[0]} {
			scraped.Write(must(core.Pods(s.namespace).ProxyGet("http", pod.Name, httpPort(pod), "metrics", nil).DoRaw(ctx)))
		}
		selector, labelName := regexp.MustCompile(`(peerwatch_\w+)(\{[^}]*\})?`), regexp.MustCompile(`(\w+)(?:=|!=|!~)`)
		for _, file := range []string{"charts/peerwatch/files/dashboard.yaml", "charts/peerwatch/files/alerts.yaml", "docs/monitoring.md"} {
			uses := selector.FindAllStringSubmatch(string(must(os.ReadFile(inCheckout(file)))), -1)
			Expect(uses).NotTo(BeEmpty(), file)
			for _, use := range uses {
				series := regexp.MustCompile(`(?m)^` + use[1] + `(_count)?[ {].*`).FindString(scraped.String())
				Expect(series).NotTo(BeEmpty(), "%s names %s", file, use[1])
				for _, label := range labelName.FindAllStringSubmatch(use[2], -1) {
					Expect(series).To(MatchRegexp(`[{,]%s=`, label[1]), "%s names %s", file, use[0])
				}
			}
		}
	})
}

func httpPort(pod *corev1.Pod) string {
	var ports []corev1.ContainerPort
	Expect(pod.Spec.Containers[0].Ports).To(ContainElement(HaveField("Name", "http"), &ports))
	return strconv.Itoa(int(ports[0].ContainerPort))
}

func (s *site) objectsOf(node string) admissioncheck.Objects {
	GinkgoHelper()
	objects := admissioncheck.Objects{Peer: &v1alpha1.Peer{}, Observation: &v1alpha1.PeerObservation{}}
	Expect(s.api.Get(ctx, client.ObjectKey{Name: node}, objects.Peer)).To(Succeed())
	Eventually(func() ([]v1alpha1.PeerObservation, error) {
		var list v1alpha1.PeerObservationList
		err := s.api.List(ctx, &list, client.MatchingFields{"spec.observer": node})
		own := slices.DeleteFunc(list.Items, func(o v1alpha1.PeerObservation) bool { return o.Spec.Carrier != "" })
		return own[:min(len(own), 1)], err
	}).Should(ContainElement(HaveField("Name", Not(BeEmpty())), objects.Observation))
	return objects
}
