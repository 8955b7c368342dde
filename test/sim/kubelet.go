package sim

import (
	"fmt"
	"net/netip"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/internal/evaluator"
)

const leaseDuration, nodeMonitorGracePeriod = 40 * time.Second, 50 * time.Second

// isKubeletRunning ignores whether the kubelet reaches the API server.
func (n *Node) isKubeletRunning() bool {
	return !n.off && !n.kubeletStopped && (!n.frozen || n.onlyProberFrozen)
}

func (n *Node) isKubeletReporting() bool {
	return n.isKubeletRunning() && n.world.API.isReachableFrom(n)
}

// StopKubelet leaves the node's containers running.
func (n *Node) StopKubelet() {
	n.world.recordHistory()
	n.kubeletStopped = true
}

// renewLease repeats four times in each leaseDuration, and after a failure within the kubelet's longest back-off.
// It also does what the node lifecycle controller does to a Node whose Lease lapses.
func (n *Node) renewLease() {
	w, name := n.world, string(n.Name)
	if w.API.down {
		n.lastLeaseRenewal = w.now
	}
	if !n.isKubeletReporting() {
		if w.now-n.lastLeaseRenewal > nodeMonitorGracePeriod {
			n.storeNode(corev1.ConditionUnknown)
		}
		w.After(w.between(200*time.Millisecond, 7*time.Second), n.renewLease)
		return
	}
	n.lastLeaseRenewal = w.now
	spec := coordinationv1.LeaseSpec{LeaseDurationSeconds: new(int32(leaseDuration.Seconds())), RenewTime: new(metav1.NewMicroTime(n.now()))}
	w.After(w.API.getLatency(false), func() {
		put(&w.API, w.API.leases, &coordinationv1.Lease{Name: name, Spec: spec}, getLeaseWatch)
		n.storeNode(corev1.ConditionTrue)
	})
	w.After(w.between(leaseDuration/4, leaseDuration/4+400*time.Millisecond), n.renewLease)
}

func (n *Node) storeNode(ready corev1.ConditionStatus) {
	w := n.world
	if stored := w.API.nodes[string(n.Name)]; stored != nil && stored.Status.Conditions[0].Status == ready {
		return
	}
	node := &corev1.Node{Name: string(n.Name), Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
	if w.Zones > 0 {
		node.Labels = map[string]string{corev1.LabelTopologyZone: fmt.Sprint(n.index % w.Zones)}
	}
	put(&w.API, w.API.nodes, node, getNodeWatch)
}

// storePod stores a prober pod whose status shows n.pod and n.podAddress.
func (n *Node) storePod() {
	api, name := &n.world.API, string(n.Name)
	container := corev1.ContainerStatus{Name: "prober"}
	switch n.pod {
	case evaluator.PodMissing:
		remove(api, api.pods, name, getPodWatch)
		return
	case evaluator.PodRunning:
		container.State.Running, container.Ready = &corev1.ContainerStateRunning{}, true
	case evaluator.PodFailed:
		container.State.Terminated = &corev1.ContainerStateTerminated{}
	}
	pod := &corev1.Pod{Name: name, Spec: corev1.PodSpec{NodeName: name}, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{container}}}
	if n.podAddress.IsValid() {
		pod.Status.PodIP = n.podAddress.String()
	}
	put(api, api.pods, pod, getPodWatch)
}

// runOnKubelet runs f as soon as the kubelet reports, unless the prober pod changes first.
func (n *Node) runOnKubelet(delay time.Duration, f func()) {
	change := n.podChanges
	n.world.After(delay, func() {
		switch {
		case n.podChanges != change:
		case n.isKubeletReporting():
			f()
		default:
			n.runOnKubelet(time.Second, f)
		}
	})
}

// SetPod changes the state of the prober's pod. A deletion is stored at once, and any other change when the kubelet reports it.
func (n *Node) SetPod(state evaluator.PodState) {
	w := n.world
	store := func() {
		n.pod = state
		if state == evaluator.PodRunning {
			n.podAddress = netip.Addr{}
		}
		n.storePod()
	}
	n.podChanges++
	if state == evaluator.PodFailed || state == evaluator.PodRunning {
		n.runOnKubelet(w.between(200*time.Millisecond, 1400*time.Millisecond), store)
	} else {
		store()
	}
}

// CrashProber ends the process. Its pod keeps its address.
func (n *Node) CrashProber() {
	n.world.recordHistory()
	if n.process != nil {
		n.endProber()
		n.SetPod(evaluator.PodFailed)
	}
}

func (n *Node) endProber() {
	n.process = nil
	if n.onlyProberFrozen {
		n.frozen, n.onlyProberFrozen, n.backlog = false, false, nil
	}
}

// DeletePod deletes the prober's pod, and calls onRemoved once the kubelet has ended it.
func (n *Node) DeletePod(state evaluator.PodState, onRemoved func()) {
	if n.world.API.down {
		return
	}
	n.SetPod(state)
	n.runOnKubelet(0, func() {
		n.world.recordHistory()
		n.endProber()
		n.sandboxRemoved = true
		onRemoved()
	})
}

// ReplaceWithBrokenImage deletes the prober's pod. The next has a new address, but its container never starts.
func (n *Node) ReplaceWithBrokenImage() {
	n.DeletePod(evaluator.PodReplacing, func() {
		n.runOnKubelet(time.Second, func() {
			n.move()
			n.sandboxRemoved = false
			n.podAddress = n.endpoint.Addr()
			n.storePod()
		})
	})
}

// Replace deletes the prober's pod. The next starts gap after its end, at a new address.
func (n *Node) Replace(gap time.Duration) {
	n.DeletePod(evaluator.PodReplacing, func() {
		n.runOnKubelet(gap, func() {
			if n.process == nil {
				n.move()
				n.Start()
			}
		})
	})
}
