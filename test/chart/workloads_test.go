//go:build e2e

package chart

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	ordinary = "DaemonSet/peerwatch-prober"
	gpu      = "DaemonSet/peerwatch-gpu-prober"
	manager  = "Deployment/peerwatch-manager"
	checkJob = "Job/peerwatch-check"
)

func everything() string { return string(must(os.ReadFile("testdata/everything.yaml"))) }

// pod reads the template of a DaemonSet, a Deployment or a Job.
func (m manifests) pod(key string) corev1.PodTemplateSpec {
	return get[appsv1.DaemonSet](m, key).Spec.Template
}

func (m manifests) args(key string) []string { return m.pod(key).Spec.Containers[0].Args }

// runCheck runs a container of the hook, and returns its complaint.
func runCheck(container corev1.Container) string {
	GinkgoHelper()
	expand := strings.NewReplacer("$$", "$", "$(NODE_NAME)", "a", "$(POD_IP)", "127.0.0.1", "$(HOST_IP)", "127.0.0.1")
	cmd := exec.Command(inCheckout("bin"+container.Command[0]), "--kubeconfig=/no/such/file")
	for _, arg := range container.Args {
		cmd.Args = append(cmd.Args, expand.Replace(arg))
	}
	out, err := cmd.CombinedOutput()
	Expect(err != nil).To(Equal(len(out) > 0), "it must fail exactly when it complains: %s", out)
	return string(out)
}

var _ = It("The check before an upgrade names settings that conflict", func() {
	checks := render(`settings: {roundJitter: 2s}`).pod(checkJob).Spec.Containers
	Expect(runCheck(checks[1])).To(ContainSubstring("--round-interval must be at least --round-jitter"))
})

var _ = DescribeTable("The check before an upgrade names waits that the probers could not meet", func(values, expected string) {
	Expect(runCheck(render(values).pod(checkJob).Spec.Containers[0])).To(ContainSubstring(expected))
},
	Entry(nil, `settings: {refreshInterval: 50s}`, "--absent-after must be over three times --refresh-interval"),
	Entry(nil, `settings: {absentAfter: 30s}`, "--absent-after must be over three times --refresh-interval"),
	Entry(nil, `settings: {roundInterval: 10s}`, "--settle must be at least three times --round-interval"),
)

var _ = Describe("With every option set", Ordered, ContinueOnFailure, func() {
	var all manifests
	BeforeAll(func() { all = render(everything()) })

	It("the API server accepts each object, and each pod is restricted", func() {
		kubectl("label", "namespace", "peerwatch", "pod-security.kubernetes.io/warn=restricted")
		for key, object := range all {
			if !strings.HasPrefix(object.GetAPIVersion(), "monitoring.coreos.com") {
				cmd := exec.Command(server.ControlPlane.KubectlPath, "--kubeconfig="+server.Kubeconfig, "--cache-dir="+server.Dir,
					"apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-")
				cmd.Stdin = strings.NewReader(string(must(object.MarshalJSON())))
				out, err := cmd.CombinedOutput()
				Expect(err).NotTo(HaveOccurred(), "%s: %s", key, out)
			}
		}
	})

	It("the programs accept their flags", func() {
		checks := all.pod(checkJob).Spec.Containers
		Expect(checks).To(HaveLen(3))
		for i, key := range []string{manager, ordinary, gpu} {
			Expect(checks[i].Args).To(Equal(append(all.args(key), "--check")))
			Expect(runCheck(checks[i])).To(BeEmpty())
		}
	})

	It("a shared setting reaches both programs, and settings override the profile", func() {
		Expect(all.args(ordinary)).To(ContainElements("--dead-hold=2m", "--round-interval=10s", "--early-retry=false", "--round-jitter=0s", "--packet-rate=1000000"))
		Expect(all.args(manager)).To(ContainElements("--dead-hold=2m", "--settle=30s", "--degraded-after=100s", "--relapse-damping=1s,1m",
			"--backend-node-conditions=KernelDeadlock,GPUProblem", "--backend-min-allocatable-gpus=1"))
	})

	It("a model's name stays text, and the user's labels cannot hide a prober", func() {
		Expect(all.args(ordinary)).To(ContainElement(`--backend-http={"model":"$$(POD_IP) \"odd\",\n name","preset":"ollama"}`))
		Expect(all.pod(ordinary).Labels).To(And(HaveKeyWithValue("team", "ml"), HaveKeyWithValue("app.kubernetes.io/component", "prober")))
	})

	It("the GPU prober sees the GPUs, claims none, and adds its checks to the common ones", func() {
		container := all.pod(gpu).Spec.Containers[0]
		Expect(container.Image).To(Equal("registry.lan:5000/peerwatch:v9-glibc"))
		Expect(container.Env).To(ContainElements(
			corev1.EnvVar{Name: "NVIDIA_VISIBLE_DEVICES", Value: "all"}, corev1.EnvVar{Name: "NVIDIA_DRIVER_CAPABILITIES", Value: "utility"}))
		Expect(container.Resources.Limits).To(And(HaveLen(1), HaveKey(corev1.ResourceMemory)))
		Expect(container.Args).To(ContainElements(ContainSubstring("ollama"), ContainSubstring("vllm"), "--backend-nvidia-smi-min-gpus=2"))
		Expect(all.args(ordinary)).NotTo(ContainElement(MatchRegexp("vllm|nvidia")))
	})

	It("the NetworkPolicy opens the probe port both ways, the API server and each checked server", func() {
		policy := get[networkingv1.NetworkPolicy](all, "NetworkPolicy/peerwatch-prober").Spec
		var open []string
		for _, rule := range policy.Egress {
			for _, port := range rule.Ports {
				open = append(open, string(*port.Protocol)+port.Port.String())
			}
		}
		Expect(open).To(ConsistOf("TCP443", "TCP6443", "UDP17947", "UDP53", "TCP53", "TCP11434", "TCP9000", "TCP8000", "UDP7000", "TCP17948", "TCP17947"))
		Expect(policy.Ingress[0]).To(And(HaveField("From", BeEmpty()), HaveField("Ports", ConsistOf(HaveField("Port.IntVal", int32(17947))))))
		Expect(all).To(HaveKey("NetworkPolicy/peerwatch-cleanup"))
	})
})

var _ = DescribeTable("Every node gets exactly one prober", func(selector string, gpuNodes ...string) {
	all := render("gpuProber: {enabled: true, nodeSelector: " + selector + "}")
	for name, labels := range map[string]map[string]string{
		"bare": {}, "a": {"a": "1"}, "b": {"b": "2"}, "both": {"a": "1", "b": "2"}, "other value": {"a": "1", "b": "3"},
	} {
		placed := slices.DeleteFunc([]string{ordinary, gpu}, func(key string) bool { return all[key] == nil || !fits(all.pod(key), labels) })
		if slices.Contains(gpuNodes, name) {
			Expect(placed).To(ConsistOf(gpu), name)
		} else {
			Expect(placed).To(ConsistOf(ordinary), name)
		}
	}
},
	Entry("with no selector", `{}`, "bare", "a", "b", "both", "other value"),
	Entry("with one label", `{a: "1"}`, "a", "both", "other value"),
	Entry("with two", `{a: "1", b: "2"}`, "both"),
)

func fits(pod corev1.PodTemplateSpec, labels map[string]string) bool {
	affinity := pod.Spec.Affinity.NodeAffinity
	return affinity == nil || slices.ContainsFunc(affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return slices.Contains(e.Values, labels[e.Key]) != (e.Operator == corev1.NodeSelectorOpIn)
		})
	})
}

// It always needs pods/status, to restore the pods that were withdrawn before a change of values.
var _ = DescribeTable("The controller may evict only if it is going to", func(values string, may bool) {
	rules := get[rbacv1.ClusterRole](render(values), "ClusterRole/peerwatch-manager").Rules
	for resource, granted := range map[string]bool{"pods/eviction": may, "pods/status": true, "nodes/status": true} {
		Expect(slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.Resources, resource) })).To(Equal(granted), resource)
	}
}, Entry(nil, ``, true), Entry(nil, `observeOnly: true`, false), Entry(nil, `eviction: {enabled: false}`, false))

var _ = DescribeTable("Service failover is on unless it is switched off", func(values string, disabled bool) {
	args := get[appsv1.Deployment](render(values), manager).Spec.Template.Spec.Containers[0].Args
	Expect(slices.Contains(args, "--service-failover-enabled=false")).To(Equal(disabled))
}, Entry(nil, ``, false), Entry(nil, `serviceFailover: null`, false), Entry(nil, `serviceFailover: {enabled: false}`, true))

var _ = It("In another namespace, nothing names the usual one", func() {
	text := string(must(template(everything(), "--namespace=mesh")))
	Expect(text).To(ContainSubstring("system:serviceaccount:mesh:peerwatch-prober"))
	Expect(text).NotTo(MatchRegexp(`namespace: "?peerwatch|serviceaccount:peerwatch:`))
})

var _ = It("config/default is the chart with its default values", func() {
	chart, bases := render("", "--no-hooks"), parse(kubectl("kustomize", inCheckout("config/default")))
	delete(bases, "Namespace/peerwatch")
	Expect(bases).To(HaveLen(len(chart)))
	for key, expected := range chart {
		Expect(bases).To(HaveKey(key))
		Expect(client.ObjectKeyFromObject(bases[key])).To(Equal(client.ObjectKeyFromObject(expected)))
		Expect(expected.GetLabels()).To(HaveKeyWithValue("app.kubernetes.io/name", "peerwatch"))
		delete(expected.Object, "metadata")
		delete(bases[key].Object, "metadata")
		Expect(bases[key].Object).To(BeComparableTo(expected.Object), key)
	}
})
