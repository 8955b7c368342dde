//go:build linux && e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

// history watches Nodes and Peers, so that no change escapes it, however brief.
type history struct {
	mu      sync.Mutex
	nodes   map[string]*corev1.Node
	peers   map[string]*v1alpha1.Peer
	changes []change
}

type change struct {
	at       time.Time
	name, to string
}

func (c change) GomegaString() string { return c.at.Format("15:04:05.0 ") + c.name + ": " + c.to }

func watchHistory(ctx context.Context, api client.WithWatch) *history {
	h := &history{nodes: map[string]*corev1.Node{}, peers: map[string]*v1alpha1.Peer{}}
	for _, list := range []client.ObjectList{&corev1.NodeList{}, &v1alpha1.PeerList{}} {
		// An informer would back off for up to a minute after an API outage.
		go wait.UntilWithContext(ctx, func(ctx context.Context) { h.follow(ctx, api, list.DeepCopyObject().(client.ObjectList)) }, 200*time.Millisecond)
	}
	return h
}

func (h *history) follow(ctx context.Context, api client.WithWatch, list client.ObjectList) {
	if api.List(ctx, list) != nil || meta.EachListItem(list, h.see) != nil {
		return
	}
	events, err := api.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
	if err != nil {
		return
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error || h.see(event.Object) != nil {
			return
		}
	}
}

func (h *history) see(object runtime.Object) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch o := object.(type) {
	case *corev1.Node:
		record(h, h.nodes, o, describeNodeState)
	case *v1alpha1.Peer:
		record(h, h.peers, o, describePeerStatus)
	default:
		return fmt.Errorf("unexpected %T", object)
	}
	return nil
}

func record[T client.Object](h *history, latest map[string]T, object T, describe func(T) string) {
	if before, known := latest[object.GetName()]; known && describe(before) != describe(object) {
		h.changes = append(h.changes, change{time.Now(), object.GetName(), describe(object)})
	}
	latest[object.GetName()] = object
}

// describeNodeState leaves out backend-ready, which does not say whether a node is reachable.
func describeNodeState(node *corev1.Node) string {
	m := nodestate.GetCurrent(node)
	text := "Node ready=" + m.Labels[v1alpha1.LabelReady] + " state=" + m.Labels[v1alpha1.LabelState]
	if m.Taint != nil {
		text += " " + m.Taint.ToString()
	}
	return text
}

// describePeerStatus has the time of the last change, which shows even one that came and went while the watch was down.
func describePeerStatus(peer *v1alpha1.Peer) string {
	ready := condition(peer, v1alpha1.ConditionReady)
	return fmt.Sprintf("Peer %s Ready=%s since %s", peer.Status.State, ready.Status, ready.LastTransitionTime.Format(time.TimeOnly))
}

func condition(peer *v1alpha1.Peer, kind string) metav1.Condition {
	if c := meta.FindStatusCondition(peer.Status.Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func (h *history) node(name string) *corev1.Node {
	h.mu.Lock()
	defer h.mu.Unlock()
	return cmp.Or(h.nodes[name], &corev1.Node{})
}

func (h *history) peer(name string) *v1alpha1.Peer {
	h.mu.Lock()
	defer h.mu.Unlock()
	return cmp.Or(h.peers[name], &v1alpha1.Peer{})
}

func (h *history) since(start time.Time, match func(change) bool) []change {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.changes), func(c change) bool { return c.at.Before(start) || !match(c) })
}
