package nodestate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ApplyLabelsAndTaint gives a Node these labels and this taint, and no others of ours. The
// taint list is atomic, so the patch holds an optimistic lock, and a conflict
// is tried again on what live reads. It reports whether the taint changed.
func (m State) ApplyLabelsAndTaint(ctx context.Context, c client.Client, live client.Reader, node *corev1.Node) (retainted bool, _ error) {
	backoff := retry.DefaultRetry
	backoff.Steps = 20 // another controller may be editing the same list all the while
	err := retry.RetryOnConflict(backoff, func() error {
		updated := m.applyTo(node)
		retainted = !equality.Semantic.DeepEqual(updated.Spec.Taints, node.Spec.Taints)
		if !retainted && maps.Equal(updated.Labels, node.Labels) {
			return nil
		}
		err := c.Patch(ctx, updated, client.MergeFromWithOptions(node, client.MergeFromWithOptimisticLock{}))
		if apierrors.IsConflict(err) {
			updated = &corev1.Node{}
			if err := live.Get(ctx, client.ObjectKeyFromObject(node), updated); err != nil {
				return err
			}
		} else if err != nil {
			return err
		}
		*node = *updated
		return err
	})
	return retainted && err == nil, err
}

func (m State) applyTo(node *corev1.Node) *corev1.Node {
	updated := node.DeepCopy()
	for _, key := range labelKeys {
		if value, expected := m.Labels[key]; expected {
			metav1.SetMetaDataLabel(&updated.ObjectMeta, key, value)
		} else {
			delete(updated.Labels, key)
		}
	}
	expected := func(t corev1.Taint) bool { return m.Taint != nil && m.Taint.MatchTaint(&t) }
	updated.Spec.Taints = slices.DeleteFunc(updated.Spec.Taints, func(t corev1.Taint) bool { return isOurTaint(t) && !expected(t) })
	if m.Taint != nil && !slices.ContainsFunc(updated.Spec.Taints, expected) {
		updated.Spec.Taints = append(updated.Spec.Taints, *m.Taint)
	}
	return updated
}

// HasCondition reports whether a Node's condition of ours, or its absence, is as expected.
func (m State) HasCondition(node *corev1.Node) bool {
	current, expected := GetCurrent(node).Condition, m.Condition
	if current == nil || expected == nil {
		return current == expected
	}
	return current.Status == expected.Status && current.Reason == expected.Reason && current.Message == expected.Message
}

// SetCondition sets or removes our condition. Conditions merge by type, so the kubelet's are not touched.
func (m State) SetCondition(ctx context.Context, c client.Client, node *corev1.Node) error {
	have, updated := GetCurrent(node).Condition, node.DeepCopy()
	updated.Status.Conditions = slices.DeleteFunc(updated.Status.Conditions, isOurCondition)
	if m.Condition != nil {
		expected := *m.Condition
		expected.LastTransitionTime, expected.LastHeartbeatTime = metav1.Now(), metav1.Now()
		if have != nil && have.Status == expected.Status {
			expected.LastTransitionTime = have.LastTransitionTime
		}
		// First, because tools show a Node's last condition as its status.
		updated.Status.Conditions = slices.Insert(updated.Status.Conditions, 0, expected)
	}
	return c.Status().Patch(ctx, updated, client.StrategicMergeFrom(node))
}

// Clean removes peerwatch's state from every Node, whether or not it is up, and returns the names of those that had any.
func Clean(ctx context.Context, c client.Client) (cleaned []string, _ error) {
	var nodes corev1.NodeList
	if err := c.List(ctx, &nodes); err != nil {
		return nil, err
	}
	failures := make([]error, len(nodes.Items))
	var workers errgroup.Group
	workers.SetLimit(16)
	updated := slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return GetCurrent(&node).IsEmpty() })
	for i := range updated {
		workers.Go(func() error {
			failures[i] = clean(ctx, c, &updated[i])
			return nil // one Node's failure must not spare the others
		})
	}
	_ = workers.Wait()
	for i, node := range updated {
		if client.IgnoreNotFound(failures[i]) == nil {
			cleaned, failures[i] = append(cleaned, node.Name), nil
		} else {
			failures[i] = fmt.Errorf("node %s: %w", node.Name, failures[i])
		}
	}
	return cleaned, errors.Join(failures...)
}

// clean needs one write for most Nodes, since a patch of the status also takes labels, though not taints.
func clean(ctx context.Context, c client.Client, node *corev1.Node) error {
	if GetCurrent(node).Taint != nil {
		if _, err := (State{}).ApplyLabelsAndTaint(ctx, c, c, node); err != nil {
			return err
		}
	}
	bare := State{}.applyTo(node)
	bare.Status.Conditions = slices.DeleteFunc(bare.Status.Conditions, isOurCondition)
	return c.Status().Patch(ctx, bare, client.StrategicMergeFrom(node))
}
