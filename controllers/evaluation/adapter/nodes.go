package adapter

import (
	"net/netip"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// nodeRecord holds the objects that share a node's name. Any of them may be missing.
type nodeRecord struct {
	node       *corev1.Node
	lease      *coordinationv1.Lease
	proberPods []*corev1.Pod
}

// updateNode passes the changed record on to the evaluator.
func (a *Adapter) updateNode(now time.Time, name string, change func(*nodeRecord)) {
	record := a.nodes[name]
	if record == nil {
		record = &nodeRecord{}
		a.nodes[name] = record
	}
	change(record)
	if record.node == nil && record.lease == nil && len(record.proberPods) == 0 {
		delete(a.nodes, name)
	}
	a.sendNode(now, name)
}

// OnNodeUpdate handles a stored Node.
func (a *Adapter) OnNodeUpdate(now time.Time, node *corev1.Node, _ bool) {
	a.updateNode(now, node.Name, func(record *nodeRecord) { record.node = node })
	a.checkOwnConditions(now, node.Name)
}

// OnNodeDelete handles a deleted Node.
func (a *Adapter) OnNodeDelete(now time.Time, node *corev1.Node) {
	a.updateNode(now, node.Name, func(record *nodeRecord) { record.node = nil })
}

// OnPodUpdate handles a stored prober pod.
func (a *Adapter) OnPodUpdate(now time.Time, pod *corev1.Pod, _ bool) {
	a.updateNode(now, pod.Spec.NodeName, func(record *nodeRecord) { record.proberPods = append(removePod(record.proberPods, pod), pod) })
}

// OnPodDelete handles a deleted prober pod.
func (a *Adapter) OnPodDelete(now time.Time, pod *corev1.Pod) {
	a.updateNode(now, pod.Spec.NodeName, func(record *nodeRecord) { record.proberPods = removePod(record.proberPods, pod) })
}

func removePod(pods []*corev1.Pod, pod *corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(pods, func(other *corev1.Pod) bool { return other.Name == pod.Name })
}

// OnLeaseUpdate handles a stored Lease of a Node.
func (a *Adapter) OnLeaseUpdate(now time.Time, lease *coordinationv1.Lease, _ bool) {
	a.updateNode(now, lease.Name, func(record *nodeRecord) {
		if record.lease != nil && !record.lease.Spec.RenewTime.Equal(lease.Spec.RenewTime) {
			a.evaluator.Handle(now, evaluator.LeaseRenewed{Name: membership.Name(lease.Name)})
		}
		record.lease = lease
	})
}

// OnLeaseDelete handles a deleted Lease of a Node.
func (a *Adapter) OnLeaseDelete(now time.Time, lease *coordinationv1.Lease) {
	a.updateNode(now, lease.Name, func(record *nodeRecord) { record.lease = nil })
}

// getNode returns nil for an external peer, or if the Node is not known.
func (a *Adapter) getNode(peer *v1alpha1.Peer) *corev1.Node {
	if record := a.nodes[peer.Name]; record != nil && peer.Spec.External == nil {
		return record.node
	}
	return nil
}

func (a *Adapter) sendNode(now time.Time, name string) {
	record := a.nodes[name]
	if record == nil || record.node == nil || a.peers[name] == nil {
		return
	}
	event := evaluator.NodeUpdated{Name: membership.Name(name), Zone: record.node.Labels[corev1.LabelTopologyZone], PodAddress: getUnreadyPodAddress(record.proberPods)}
	event.StatusUnknown = !hasKubeletStatus(record.node)
	if a.options.ProbersArePods {
		event.Pod = getPodState(record.proberPods)
	}
	if record.lease != nil {
		event.LeaseDuration = time.Duration(ptr.Deref(record.lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	}
	a.evaluator.Handle(now, event)
}

// hasKubeletStatus includes a Node that its kubelet reports as not Ready, as it does until the CNI plugin runs.
func hasKubeletStatus(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown
	})
}

func isPodEnding(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed
}

// getUnreadyPodAddress returns the address of the pod in which a prober has yet to become ready, or the zero Addr.
func getUnreadyPodAddress(pods []*corev1.Pod) netip.Addr {
	if getPodState(pods) == evaluator.PodRunning {
		return netip.Addr{}
	}
	for _, pod := range pods {
		if address, err := netip.ParseAddr(pod.Status.PodIP); err == nil && address.IsGlobalUnicast() && !isPodEnding(pod) {
			return address
		}
	}
	return netip.Addr{}
}

func getPodState(pods []*corev1.Pod) evaluator.PodState {
	if len(pods) == 0 {
		return evaluator.PodMissing
	}
	state := evaluator.PodReplacing
	for _, pod := range pods {
		container := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == "prober" })
		if isPodEnding(pod) || container < 0 {
			continue
		}
		switch s := pod.Status.ContainerStatuses[container]; {
		case s.State.Running != nil && s.Ready:
			return evaluator.PodRunning
		case s.State.Terminated != nil || s.LastTerminationState.Terminated != nil:
			state = evaluator.PodFailed
		}
	}
	return state
}
