package watches

import (
	"context"
	"fmt"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Handler receives the changes to one kind of object.
type Handler[T client.Object] struct {
	// OnChange gets a nil previous for a new object. Initial is true for one that was in the cache at the subscription.
	OnChange func(previous, current T, initial bool)
	OnDelete func(T)
}

// Subscribe returns once the handler has received each cached object. The subscription ends with ctx.
func Subscribe[T client.Object](ctx context.Context, informers cache.Informers, kind T, handler Handler[T]) error {
	registration, err := AddHandler(ctx, informers, kind, handler)
	if err != nil {
		return err
	}
	select {
	case <-registration.HasSyncedChecker().Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// AddHandler is Subscribe without the wait, for a cache that has yet to start.
func AddHandler[T client.Object](ctx context.Context, informers cache.Informers, kind T, handler Handler[T]) (toolscache.ResourceEventHandlerRegistration, error) {
	informer, err := informers.GetInformer(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("watching %T: %w", kind, err)
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, initial bool) {
			var none T
			handler.OnChange(none, object.(T), initial)
		},
		UpdateFunc: func(previous, object any) { handler.OnChange(previous.(T), object.(T), false) },
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			handler.OnDelete(object.(T))
		},
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = informer.RemoveEventHandler(registration) }) // it fails only for a foreign registration
	return registration, nil
}
