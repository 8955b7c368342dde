package adapter

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/internal/evaluator"
)

func TestGetPodState(t *testing.T) {
	type status = corev1.ContainerStatus
	pod := func(statuses ...status) *corev1.Pod {
		return &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: statuses}}
	}
	up := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
	waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}
	running, crashed := pod(status{Name: "prober", State: up, Ready: true}), pod(status{Name: "prober", State: ended})
	ending, evicted := crashed.DeepCopy(), crashed.DeepCopy()
	ending.DeletionTimestamp, evicted.Status.Phase = new(metav1.Now()), corev1.PodFailed

	for name, row := range map[string]struct {
		pods     []*corev1.Pod
		expected evaluator.PodState
	}{
		"no pod":                   {nil, evaluator.PodMissing},
		"running":                  {[]*corev1.Pod{running}, evaluator.PodRunning},
		"running after a crash":    {[]*corev1.Pod{pod(status{Name: "prober", State: up, Ready: true, LastTerminationState: ended})}, evaluator.PodRunning},
		"beside a crashed sidecar": {[]*corev1.Pod{pod(status{Name: "mesh", State: ended}, running.Status.ContainerStatuses[0])}, evaluator.PodRunning},
		"beside an ending pod":     {[]*corev1.Pod{ending, running}, evaluator.PodRunning},
		"just placed":              {[]*corev1.Pod{pod()}, evaluator.PodReplacing},
		"pulling its image":        {[]*corev1.Pod{pod(status{Name: "prober", State: waiting})}, evaluator.PodReplacing},
		"yet to announce":          {[]*corev1.Pod{pod(status{Name: "prober", State: up})}, evaluator.PodReplacing},
		"ending":                   {[]*corev1.Pod{ending}, evaluator.PodReplacing},
		"evicted":                  {[]*corev1.Pod{evicted}, evaluator.PodReplacing},
		"crashed":                  {[]*corev1.Pod{crashed}, evaluator.PodFailed},
		"backing off":              {[]*corev1.Pod{pod(status{Name: "prober", State: waiting, LastTerminationState: ended})}, evaluator.PodFailed},
	} {
		NewWithT(t).Expect(getPodState(row.pods)).To(Equal(row.expected), name)
	}
}
