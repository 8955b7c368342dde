package local

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

// Await watches a Node until its marks are as wanted, and returns when it saw that.
func Await(ctx context.Context, c client.WithWatch, node string, expected func(nodestate.State) bool) (time.Time, error) {
	changes, err := c.Watch(ctx, &corev1.NodeList{}, client.MatchingFields{"metadata.name": node})
	if err != nil {
		return time.Time{}, err
	}
	defer changes.Stop()
	for event := range changes.ResultChan() {
		if n, ok := event.Object.(*corev1.Node); ok && expected(nodestate.GetCurrent(n)) {
			return time.Now(), nil
		}
	}
	return time.Time{}, fmt.Errorf("gave up waiting for the marks on %s: %w", node, context.Cause(ctx))
}

// Ready is true of a Node that is labelled ready and has no taint of ours.
func Ready(m nodestate.State) bool { return m.Labels[v1alpha1.LabelReady] == "true" && m.Taint == nil }

// Unreachable is true of a Node that has the unreachable taint.
func Unreachable(m nodestate.State) bool {
	return m.Taint != nil && m.Taint.Key == v1alpha1.TaintUnreachable
}

// Inactive is true of a Node that is labelled INACTIVE.
func Inactive(m nodestate.State) bool {
	return m.Labels[v1alpha1.LabelState] == string(v1alpha1.StateInactive)
}
