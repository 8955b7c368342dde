package readiness

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pageSize bounds the memory of a scan over every pod.
const pageSize = 200

// ListWithdrawn reads every pod in the cluster, because no selector matches a condition.
func ListWithdrawn(ctx context.Context, c client.Reader) (withdrawn []*corev1.Pod, _ error) {
	for token := ""; ; {
		var page corev1.PodList
		if err := c.List(ctx, &page, client.Limit(pageSize), client.Continue(token)); err != nil {
			return nil, err
		}
		for i := range page.Items {
			if IsWithdrawn(&page.Items[i]) {
				withdrawn = append(withdrawn, page.Items[i].DeepCopy())
			}
		}
		if token = page.Continue; token == "" {
			return withdrawn, nil
		}
	}
}

// ReleaseAll ends every withdrawal in the cluster, and returns the pods that it released.
func ReleaseAll(ctx context.Context, c client.Client) (released []client.ObjectKey, _ error) {
	pods, err := ListWithdrawn(ctx, c)
	failures := []error{err}
	for _, pod := range pods {
		key := client.ObjectKeyFromObject(pod)
		if failure := client.IgnoreNotFound(Release(ctx, c, pod)); failure != nil {
			failures = append(failures, fmt.Errorf("pod %s: %w", key, failure))
		} else {
			released = append(released, key)
		}
	}
	return released, errors.Join(failures...)
}
