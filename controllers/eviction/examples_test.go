package eviction

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/apiserver"
)

var _ = DescribeTable("A shipped example is valid, and its pod fails over while SUSPECT", func(file string) {
	text, err := os.ReadFile(filepath.Join(apiserver.Root(), "examples", file))
	Expect(err).NotTo(HaveOccurred())
	var object unstructured.Unstructured
	Expect(yaml.Unmarshal(text, &object)).To(Succeed())
	object.SetNamespace(namespace)
	Expect(api.Create(ctx, &object, client.FieldValidation("Strict"))).To(Succeed())

	var workload struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	Expect(yaml.Unmarshal(text, &workload)).To(Succeed())
	template := workload.Spec.Template
	pod := addPod(func(p *corev1.Pod) {
		p.Labels, p.Annotations, p.Spec = template.Labels, template.Annotations, template.Spec
		p.Spec.NodeName = "a"
	})
	evaluations("a", v1alpha1.StateSuspect, v1alpha1.ReasonUnreachable)
	run()
	expectEvicted(pod)
},
	Entry(nil, "gpu-deployment.yaml"),
	Entry(nil, "gpu-job.yaml"),
)
