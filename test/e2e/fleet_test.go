//go:build linux && e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/hack/image/goimage"
)

const (
	modelImage     = "localhost/modelserver:1"
	modelPackage   = "github.com/peerwatch/peerwatch/test/modelserver"
	deploymentFile = "gpu-deployment.yaml"
	jobFile        = "gpu-job.yaml"
)

// fleet is a lab whose GPU nodes offer nvidia.com/gpu, and have a fake nvidia-smi and a mock model server.
type fleet struct {
	*lab
	modelServers map[string]*exec.Cmd
	upgraded     bool
}

func (f *fleet) equip() {
	glibc := filepath.Join(f.Dir(), "glibc.tar")
	base := must(tarball.ImageFromPath(inCheckout("dist/peerwatch.tar"), nil))
	image := must(goimage.Build(ctx, goimage.Spec{Packages: []string{"./testdata/nvidia-smi"}, Base: base}))
	Expect(goimage.Write(glibc, f.proberOn(gpu1).Spec.Containers[0].Image+"-glibc", image)).To(Succeed())
	Expect(f.Import(ctx, glibc)).To(Succeed())
	Expect(f.ImportProgram(ctx, modelImage, modelPackage)).To(Succeed())
	Expect(goimage.Compile(ctx, f.Dir(), goimage.Spec{Packages: []string{modelPackage}})).To(Succeed())

	Expect(f.api.Create(ctx, &nodev1.RuntimeClass{Name: "nvidia", Handler: "nvidia"})).To(Succeed())
	f.kubectl("create", "secret", "generic", "model-keys", "--from-literal=ollama=sesame")
	f.kubectl(append([]string{"label", "nodes"}, append(servers, "example.com/role=server")...)...)
	f.kubectl(append([]string{"label", "nodes"}, append(gpuNodes, "example.com/role=gpu")...)...)
	f.modelServers = map[string]*exec.Cmd{}
	for _, name := range gpuNodes {
		f.kubectl("patch", "node", name, "--subresource=status", "--patch", `{"status":{"capacity":{"nvidia.com/gpu":"8"},"allocatable":{"nvidia.com/gpu":"8"}}}`)
		host := f.Node(name).Host
		server := host.Command(ctx, filepath.Join(f.Dir(), "modelserver"), fmt.Sprintf("--listen=%s:11434", host.IPv4), "--api-key=sesame")
		Expect(server.Start()).To(Succeed())
		go func() { _ = server.Wait() }() // it ends with the cluster
		f.modelServers[name] = server
	}
}

func (f *fleet) upgradeOnce() {
	if !f.upgraded {
		f.upgrade("--values", inCheckout("test/e2e/testdata/values.yaml"))
		f.upgraded = true
	}
	f.awaitCalm()
	f.awaitBackend("true", gpuNodes...)
}

func (f *fleet) awaitBackend(ready string, names ...string) {
	GinkgoHelper()
	for _, name := range names {
		Eventually(func() string { return f.node(name).Labels[v1alpha1.LabelBackendReady] }).Should(Equal(ready), name)
	}
}

// workload is a shipped example under a name of its own.
type workload struct {
	lab  *lab
	name string
}

// launch creates an example with the mock's image and a preference for one node, until the spec ends.
func (l *lab) launch(file, name, preferred string, changes ...func(*corev1.PodTemplateSpec)) workload {
	GinkgoHelper()
	decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(must(os.ReadFile(inCheckout("examples/"+file))), nil, nil)
	Expect(err).NotTo(HaveOccurred())
	var template *corev1.PodTemplateSpec
	switch o := decoded.(type) {
	case *appsv1.Deployment:
		template, o.Spec.Selector.MatchLabels["app"] = &o.Spec.Template, name
	case *batchv1.Job:
		template = &o.Spec.Template
	}
	template.Labels["app"] = name
	for _, constraint := range template.Spec.TopologySpreadConstraints {
		constraint.LabelSelector.MatchLabels["app"] = name
	}
	if template.Spec.Affinity == nil {
		template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}
	}
	container, affinity := &template.Spec.Containers[0], template.Spec.Affinity.NodeAffinity
	container.Image, container.Command = modelImage, []string{"/modelserver", "--listen=:11434"}
	affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
		corev1.PreferredSchedulingTerm{Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{preferred}},
		}}})
	for _, change := range changes {
		change(template)
	}
	object := decoded.(client.Object)
	object.SetName(name)
	object.SetNamespace(metav1.NamespaceDefault)
	Expect(l.api.Create(ctx, object)).To(Succeed())
	DeferCleanup(func() error {
		return l.api.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
	})
	return workload{l, name}
}

// awaitRunning returns the one pod that runs and is not being deleted, once it is on a node that matches.
func (w workload) awaitRunning(node OmegaMatcher) (pod corev1.Pod) {
	GinkgoHelper()
	Eventually(w.pods).Should(ContainElement(And(
		HaveField("Spec.NodeName", node), HaveField("Status.Phase", corev1.PodRunning), HaveField("DeletionTimestamp", BeNil()),
	), &pod), w.name)
	return pod
}

func (w workload) pods() []corev1.Pod {
	return w.lab.pods(client.InNamespace(metav1.NamespaceDefault), client.MatchingLabels{"app": w.name})
}

// expectAvoided creates a GPU pod that prefers a tainted node, this long after the fault. The time of the taint is
// reported and not asserted, so on a slow machine the pod is created later.
func (l *lab) expectAvoided(file, node string, after time.Duration) {
	GinkgoHelper()
	time.Sleep(time.Until(l.began.Add(after)))
	measured("GPU pod created", time.Since(l.began))
	late := l.launch(file, "late-"+rand.String(5), node)
	late.awaitRunning(Not(Equal(node)))
	Expect(late.pods()).To(HaveLen(1), "its first pod must be the one that runs")
}
