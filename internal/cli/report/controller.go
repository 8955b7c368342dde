package report

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

// Liveness is what the leader's Lease says of the controller.
type Liveness string

// The states of the controller.
const (
	Live Liveness = "live"
	Dead Liveness = "dead"
	// Unseen is a Lease that the user may not read.
	Unseen Liveness = "unknown"
)

// Controller is the manager as the cluster shows it.
type Controller struct {
	State Liveness
	// Namespace, Leader and Renewed come from the Lease, and are empty without one.
	Namespace, Leader string
	Renewed           time.Time
	// Ready counts the pods that lead or could take over.
	Ready int
	// ObserveOnly is true if there are manager pods and none of them changes Nodes.
	ObserveOnly bool
	// HostNetworkProbes is true if a manager pod runs with --prober-host-network.
	HostNetworkProbes bool
}

// ControllerOf reads the Lease and the manager's pods of a snapshot.
func ControllerOf(s *cluster.Snapshot) Controller {
	c := Controller{State: Dead}
	if s.Gaps[cluster.Leases] != nil {
		c.State = Unseen
	}
	for _, lease := range s.Leases {
		if c.State == Live {
			break
		}
		c.Namespace, c.Leader, c.Renewed = lease.Namespace, ptr.Deref(lease.Spec.HolderIdentity, ""), cluster.Written(lease)
		// The extra second is the fraction that the API server's stamp drops.
		term := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)+1) * time.Second
		if c.Leader != "" && s.Now.Sub(c.Renewed) < term {
			c.State = Live
		}
	}
	managers := podsOf(s, cluster.Manager)
	c.ObserveOnly = len(managers) > 0
	for _, pod := range managers {
		c.ObserveOnly = c.ObserveOnly && hasFlag(pod, "--observe-only")
		c.HostNetworkProbes = c.HostNetworkProbes || hasFlag(pod, "--prober-host-network")
		if podTrouble(pod) == "" {
			c.Ready++
		}
	}
	return c
}

// hasFlag reports whether a container of pod sets a boolean flag to true.
func hasFlag(pod *corev1.Pod, flag string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		args := slices.Concat(c.Command, c.Args)
		return slices.Contains(args, flag) || slices.Contains(args, flag+"=true")
	})
}

func podsOf(s *cluster.Snapshot, component string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.Pods), func(pod *corev1.Pod) bool {
		return pod.Labels[cluster.LabelComponent] != component
	})
}

// podTrouble is a word or two on why a pod is not running and ready, or empty.
func podTrouble(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "Terminating"
	}
	for _, c := range pod.Status.ContainerStatuses {
		switch {
		case c.State.Waiting != nil:
			return cmp.Or(c.State.Waiting.Reason, "Waiting")
		case c.State.Terminated != nil:
			return cmp.Or(c.State.Terminated.Reason, "Terminated")
		}
	}
	switch {
	case pod.Status.Phase != corev1.PodRunning:
		return string(pod.Status.Phase)
	case slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}):
		return ""
	}
	return "NotReady"
}
