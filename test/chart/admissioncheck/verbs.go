package admissioncheck

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

func clone[T client.Object](object T) T { return object.DeepCopyObject().(T) }

func merge(body string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(body)) }

// create makes a stored object again, as its prober first would. Admission comes before the store, so
// "already exists" means that it was let in.
func create[T client.Object](stored T, change func(T)) Write {
	return func(ctx context.Context, c client.Client) error {
		object := clone(stored)
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		object.SetLabels(nil)
		object.SetAnnotations(nil)
		if peer, ok := client.Object(object).(*v1alpha1.Peer); ok {
			peer.Spec.Override = nil
		}
		if change != nil {
			change(object)
		}
		return client.IgnoreAlreadyExists(c.Create(ctx, object, client.DryRunAll))
	}
}

func patch(stored client.Object, body string) Write {
	return func(ctx context.Context, c client.Client) error {
		return c.Patch(ctx, clone(stored), merge(body), client.DryRunAll)
	}
}

func update(admin client.Reader, stored client.Object, status bool) Write {
	return func(ctx context.Context, c client.Client) error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			object := clone(stored)
			if err := admin.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
			if status {
				return c.Status().Update(ctx, object, client.DryRunAll)
			}
			return c.Update(ctx, object, client.DryRunAll)
		})
	}
}
