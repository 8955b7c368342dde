//go:build linux && e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

func defaultSpecs(l *lab) {
	It("puts the controllers on two nodes, one of the control plane", func() {
		Expect(l.pods(component("manager"))).To(ConsistOf(
			HaveField("Spec.NodeName", servers[0]), HaveField("Spec.NodeName", Not(Equal(servers[0])))))
	})

	It("answers the Service from the caller's own node", func() {
		var service corev1.Service
		Expect(l.api.Get(ctx, client.ObjectKey{Namespace: l.namespace, Name: "peerwatch"}, &service)).To(Succeed())
		for _, node := range l.Nodes() {
			caller := http.Client{Transport: &http.Transport{DialContext: node.Dial, DisableKeepAlives: true}, Timeout: 5 * time.Second}
			Eventually(func() ([]byte, error) {
				reply, err := caller.Get(fmt.Sprintf("http://%s:%d/metrics", service.Spec.ClusterIP, service.Spec.Ports[0].Port))
				if err != nil {
					return nil, err
				}
				defer reply.Body.Close()
				body, err := io.ReadAll(reply.Body)
				Expect(string(body)).NotTo(ContainSubstring(`target=%q`, node.Name), "only another node's prober probes this one")
				return body, err
			}).Should(ContainSubstring("peerwatch_link_up"))
		}
	})

	It("power loss: SUSPECT, and INACTIVE after the default hold", full, func() {
		node := gpu1
		if must(l.leader()).Spec.NodeName == node {
			node = gpu2
		}
		l.inject(fault.PowerLoss(node), node)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node)
		Expect(l.awaitChange(node, "state=INACTIVE").Sub(l.began)).To(BeNumerically(">=", 90*time.Second))
	})
}

func upgradeSpec(f *fleet) {
	It("an upgrade to settings that conflict says why, and replaces no pod", func() {
		before := f.proberOn(gpu1).UID
		out, err := f.command(ctx, "helm", "upgrade", f.release, f.chart, "--namespace", f.namespace, "--reuse-values", "--set=settings.roundJitter=2s").CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(string(out)).To(ContainSubstring("--round-interval must be"))
		Expect(f.proberOn(gpu1).UID).To(Equal(before))
	})

	It("an upgrade replaces every pod with no transition, and stored objects stay whole", func() {
		l := f.lab
		l.kubectl("patch", "pwp", gpu1, "--type=merge", "--patch",
			`{"metadata":{"labels":{"rack":"a"}},"spec":{"override":{"mode":"InService","reason":"kept"}}}`)
		before, observation := map[string]*v1alpha1.Peer{}, l.objectsOf(gpu1).Observation
		for _, name := range l.names {
			before[name] = l.peer(name)
		}
		f.upgradeOnce()
		measured("upgraded", time.Since(l.began))

		for name, old := range before {
			Expect(l.peer(name).UID).To(Equal(old.UID))
			Expect(l.peer(name).Status.AcceptedEpoch).To(Equal(old.Status.AcceptedEpoch+1), "%s: two probers would have traded epochs", name)
		}
		Expect(l.peer(gpu1)).To(And(HaveField("Labels", HaveKey("rack")), HaveField("Spec.Override.Reason", "kept")))
		Expect(l.objectsOf(gpu1).Observation.UID).To(Equal(observation.UID))
		Expect(l.proberOn(gpu1).Spec.RuntimeClassName).To(HaveValue(Equal("nvidia")))
		Expect(l.proberOn(servers[0]).Spec.RuntimeClassName).To(BeNil())
		must(l.plugin("release", gpu1))
	})
}

// removalSpecs are one sequence, so they have no guard between them.
func removalSpecs(l *lab) {
	It("uninstalls with one node tainted and one just dead, and installs again on the host network", func() {
		l.inject(fault.PowerLoss(gpu1))
		l.awaitChange(gpu1, unreachableTaint)
		l.inject(fault.PowerLoss(servers[0])) // the hook's first choice
		l.helm("uninstall", "--wait")
		measured("uninstalled", time.Since(l.began))
		l.expectNoNodeState()
		Expect(l.kubectl("get", "--output=name", "--selector=app.kubernetes.io/name=peerwatch",
			"clusterroles,clusterrolebindings,serviceaccounts,jobs,networkpolicies,validatingadmissionpolicies")).To(BeEmpty())

		Expect(l.Heal(ctx)).To(Succeed())
		Eventually(l.pods).WithArguments(client.InNamespace(l.namespace)).Should(BeEmpty())
		l.expectNoNodeState()
		stored := l.objectsOf(gpu1).Peer

		l.enforce("privileged")
		l.install("--set=prober.hostNetwork=true")
		Expect(l.peer(gpu1).UID).To(Equal(stored.UID))
		for _, node := range l.Nodes() {
			Expect(l.peer(node.Name).Status.Endpoint).To(Equal(node.IPv4.String() + ":7947"))
		}
	})

	It("switching to observe-only takes the marks off a cut node, and goes on evaluating", full, func() {
		l.inject(fault.Deaf(gpu2))
		l.waitForDemotion(v1alpha1.ReasonReceivesNothing, gpu2)
		l.upgrade("--set=observeOnly=true")
		Eventually(l.marked).Should(BeEmpty())
		Expect(l.peer(gpu2).Status.State).NotTo(Equal(v1alpha1.StateActive))
		Expect(l.Heal(ctx)).To(Succeed())
		l.awaitReason(gpu2, v1alpha1.ReasonProven)
		l.expectNoNodeState()
	})
}

// marked finds whatever of ours is on a Node, without asking the product what that may be.
func (l *lab) marked() []string {
	return regexp.MustCompile(`.*(peerwatch\.io|PeerReachable).*`).FindAllString(l.kubectl("get", "nodes", "--output=yaml"), -1)
}

func (l *lab) expectNoNodeState() {
	GinkgoHelper()
	Expect(l.marked()).To(BeEmpty())
}
