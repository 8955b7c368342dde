package cluster

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/internal/readiness"
)

// PodTemplate is the pod spec of one workload: a controller's template, or a pod that no listed controller owns.
type PodTemplate struct {
	Kind, Namespace, Name string
	Spec                  *corev1.PodSpec
}

// AllPodTemplates reads the workloads of every namespace, with one query for each kind.
func AllPodTemplates() []Query {
	return []Query{
		listPodTemplates(&appsv1.DeploymentList{}), listPodTemplates(&appsv1.StatefulSetList{}), listPodTemplates(&appsv1.DaemonSetList{}),
		listPodTemplates(&batchv1.JobList{}), listPodTemplates(&batchv1.CronJobList{}), listPodTemplates(&corev1.PodList{}),
	}
}

func listPodTemplates(list client.ObjectList) Query {
	return Query{PodTemplates, func(ctx context.Context, c *Client) (func(*Snapshot), error) {
		if err := c.list(ctx, list); err != nil {
			return nil, err
		}
		items, err := meta.ExtractList(list)
		return func(s *Snapshot) {
			for _, item := range items {
				if pod, isPod := item.(*corev1.Pod); isPod && readiness.IsWithdrawn(pod) {
					s.WithdrawnPods = append(s.WithdrawnPods, client.ObjectKeyFromObject(pod).String())
				}
				if kind, spec := getPodSpec(item); spec != nil {
					object := item.(metav1.Object)
					s.PodTemplates = append(s.PodTemplates, PodTemplate{kind, object.GetNamespace(), object.GetName(), spec})
				}
			}
		}, err
	}}
}

// getPodSpec returns a nil spec for an object that has finished, or that is reported through its controller.
func getPodSpec(object runtime.Object) (kind string, spec *corev1.PodSpec) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return "Deployment", &o.Spec.Template.Spec
	case *appsv1.StatefulSet:
		return "StatefulSet", &o.Spec.Template.Spec
	case *appsv1.DaemonSet:
		return "DaemonSet", &o.Spec.Template.Spec
	case *batchv1.CronJob:
		return "CronJob", &o.Spec.JobTemplate.Spec.Template.Spec
	case *batchv1.Job:
		if !isJobFinished(o) && !isControlledBy(o, "CronJob") {
			return "Job", &o.Spec.Template.Spec
		}
	case *corev1.Pod:
		finished := o.Status.Phase == corev1.PodSucceeded || o.Status.Phase == corev1.PodFailed
		inDeployment := isControlledBy(o, "ReplicaSet") && o.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != ""
		if !finished && !inDeployment && !isControlledBy(o, "StatefulSet", "DaemonSet", "Job") {
			return "Pod", &o.Spec
		}
	}
	return "", nil
}

func isJobFinished(job *batchv1.Job) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
	})
}

func isControlledBy(object metav1.Object, kinds ...string) bool {
	controller := metav1.GetControllerOfNoCopy(object)
	return controller != nil && slices.Contains(kinds, controller.Kind)
}
