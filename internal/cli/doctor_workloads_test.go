package cli_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/cli/report"
)

func TestDoctorNamesWorkloadsThatRequireAHealthLabel(t *testing.T) {
	r := clitest.New(t)
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "model"}}
	newMeta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: clitest.Namespace, Name: name}
	}
	newTemplate := func(spec corev1.PodSpec) corev1.PodTemplateSpec {
		spec.Containers = []corev1.Container{{Name: "model", Image: "model"}}
		return corev1.PodTemplateSpec{Labels: selector.MatchLabels, Spec: spec}
	}
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: v1alpha1.LabelBackendAvailable, Operator: corev1.NodeSelectorOpExists}}}
	bySelector := newTemplate(corev1.PodSpec{NodeSelector: map[string]string{v1alpha1.LabelReady: "true"}})
	byAffinity := newTemplate(corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}})
	safe := newTemplate(corev1.PodSpec{
		NodeSelector: map[string]string{"example.com/gpu": "true"},
		Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1, Preference: term}},
		}},
		TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{TopologyKey: v1alpha1.LabelBackendAvailable, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule}},
	})
	job := batchv1.JobSpec{Template: bySelector}
	job.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	expectFinding := func(outcome report.Outcome, message OmegaMatcher) {
		r.Expect(clitest.JSON[report.Diagnosis](r, "doctor").Findings).To(ContainElement(And(
			HaveField("Check", "workloads"), HaveField("Outcome", outcome), HaveField("Message", message))))
	}

	r.Create(&appsv1.Deployment{ObjectMeta: newMeta("safe"), Spec: appsv1.DeploymentSpec{Selector: selector, Template: safe}})
	expectFinding(report.OK, HavePrefix("None requires"))

	ownedPod := &corev1.Pod{ObjectMeta: newMeta("owned"), Spec: byAffinity.Spec}
	ownedPod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "b", UID: "1", Controller: new(true)}}
	r.Create(
		&appsv1.Deployment{ObjectMeta: newMeta("a"), Spec: appsv1.DeploymentSpec{Selector: selector, Template: bySelector}},
		&appsv1.StatefulSet{ObjectMeta: newMeta("b"), Spec: appsv1.StatefulSetSpec{Selector: selector, Template: byAffinity}},
		&appsv1.DaemonSet{ObjectMeta: newMeta("c"), Spec: appsv1.DaemonSetSpec{Selector: selector, Template: bySelector}},
		&batchv1.Job{ObjectMeta: newMeta("d"), Spec: job},
		&batchv1.CronJob{ObjectMeta: newMeta("e"), Spec: batchv1.CronJobSpec{Schedule: "@daily", JobTemplate: batchv1.JobTemplateSpec{Spec: job}}},
		&corev1.Pod{ObjectMeta: newMeta("f"), Spec: bySelector.Spec}, ownedPod,
	)
	expectFinding(report.Problem, HaveSuffix(": Deployment default/a (peerwatch.io/ready); StatefulSet default/b (peerwatch.io/backend-available); "+
		"DaemonSet default/c (peerwatch.io/ready); Job default/d (peerwatch.io/ready); CronJob default/e (peerwatch.io/ready); Pod default/f (peerwatch.io/ready)."))
}
