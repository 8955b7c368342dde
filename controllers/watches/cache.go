package watches

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// AddCache adds a cache for objects of one kind that the manager's own cache leaves out. The manager syncs it before it starts any runnable.
func (m *Monitor) AddCache(mgr manager.Manager, kind client.Object, options cache.Options) (cache.Cache, error) {
	options.HTTPClient, options.Scheme, options.Mapper = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper()
	options.NewInformer = m.NewInformer
	objects, err := cache.New(mgr.GetConfig(), options)
	if err != nil {
		return nil, err
	}
	if _, err := objects.GetInformer(context.Background(), kind); err != nil {
		return nil, err
	}
	return objects, mgr.Add(cacheRunnable{objects})
}

// cacheRunnable is how the manager recognizes a cache among its runnables.
type cacheRunnable struct{ cache.Cache }

func (c cacheRunnable) GetCache() cache.Cache { return c.Cache }
