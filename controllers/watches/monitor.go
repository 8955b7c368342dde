// Package watches tells whether the manager's informers are up to date, and reconnects them promptly.
package watches

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

const (
	// maxRenewalTime is how long a watch may be closed and still count as connected. Watches are renewed every few minutes.
	maxRenewalTime = time.Second
	// minOutage is the shortest gap between two watches in which the datastore could have been restored.
	minOutage = 2 * time.Second
	// retryInterval, with up to as much jitter, replaces the informers' back-off of up to a minute.
	retryInterval = 500 * time.Millisecond
)

// Monitor follows the informers that it creates. It is safe for concurrent use.
type Monitor struct {
	clock clock.PassiveClock

	mu      sync.Mutex
	sources []*source
}

// NewMonitor returns a Monitor with no informers.
func NewMonitor(clock clock.PassiveClock) *Monitor { return &Monitor{clock: clock} }

// NewInformer is for controller-runtime's cache.Options.
func (m *Monitor) NewInformer(api cache.ListerWatcher, object runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	s := &source{monitor: m, api: cache.ToListerWatcherWithContext(api)}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sources = append(m.sources, s)
	return cache.NewSharedIndexInformer(&cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}, object, resync, indexers)
}

// AreConnected reports whether every informer that has synced once receives changes now.
func (m *Monitor) AreConnected() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !slices.ContainsFunc(m.sources, func(s *source) bool {
		return !s.closedAt.IsZero() && m.clock.Since(s.closedAt) > maxRenewalTime
	})
}

// source is one informer's connection. The Monitor's mutex guards closedAt, which is zero until a watch ends and while one is open.
type source struct {
	monitor  *Monitor
	api      cache.ListerWatcherWithContext
	closedAt time.Time
}

func (s *source) setClosedAt(closedAt time.Time) {
	s.monitor.mu.Lock()
	defer s.monitor.mu.Unlock()
	s.closedAt = closedAt
}

// list ignores the informer's last resourceVersion, which a restored datastore may not have reached.
func (s *source) list(ctx context.Context, options metav1.ListOptions) (list runtime.Object, _ error) {
	options.ResourceVersion = ""
	err := retryWhileUnavailable(ctx, func() (err error) {
		list, err = s.api.ListWithContext(ctx, options)
		return err
	})
	return list, err
}

// watch makes the informer list again after an outage. The datastore may have been restored in it, and
// the API server accepts a watch from a future resourceVersion but sends nothing until it gets there.
func (s *source) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	resumes := options.SendInitialEvents == nil
	if !resumes {
		options.ResourceVersion = ""
	}
	var opened watch.Interface
	startedAt := s.monitor.clock.Now()
	err := retryWhileUnavailable(ctx, func() (err error) {
		opened, err = s.api.WatchWithContext(ctx, options)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case resumes && s.monitor.clock.Since(startedAt) >= minOutage: // client-go hides some of the failed attempts
		opened.Stop()
		return nil, apierrors.NewResourceExpired("the API server was unavailable, so resourceVersion " + options.ResourceVersion + " is not resumed")
	}
	s.setClosedAt(time.Time{})
	return trackedWatch{opened, sync.OnceFunc(func() { s.setClosedAt(s.monitor.clock.Now()) })}, nil
}

// trackedWatch relies on the informer, which stops each watch as soon as it ends.
type trackedWatch struct {
	watch.Interface
	onStop func()
}

func (w trackedWatch) Stop() {
	w.onStop()
	w.Interface.Stop()
}

func retryWhileUnavailable(ctx context.Context, request func() error) error {
	return wait.Backoff{Duration: retryInterval, Jitter: 1}.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		err := request()
		_, answered := errors.AsType[*apierrors.StatusError](err)
		if err != nil && (!answered || apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err)) {
			return false, nil
		}
		return true, err
	})
}
