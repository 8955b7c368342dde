package watches

import (
	"context"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// fakeAPI serves one Node, and no streaming lists.
type fakeAPI struct {
	// hangs makes a watch request outlast the outage instead of failing.
	hangs           bool
	down            atomic.Bool
	resourceVersion atomic.Pointer[string]
	openWatch       atomic.Pointer[watch.FakeWatcher]
}

func (f *fakeAPI) list(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
	version := *f.resourceVersion.Load()
	switch {
	case f.down.Load():
		return nil, syscall.ECONNREFUSED
	case options.ResourceVersion > version:
		return nil, apierrors.NewBadRequest("resourceVersion is in the future")
	}
	return &corev1.NodeList{ResourceVersion: version, Items: []corev1.Node{{Name: "a", ResourceVersion: version}}}, nil
}

func (f *fakeAPI) watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	for f.hangs && f.down.Load() {
		time.Sleep(time.Second)
	}
	switch {
	case f.down.Load():
		return nil, syscall.ECONNREFUSED
	case options.SendInitialEvents != nil:
		return nil, apierrors.NewBadRequest("sendInitialEvents is not supported")
	}
	opened := watch.NewFake()
	f.openWatch.Store(opened)
	return opened, nil
}

func TestInformerListsAgainSoonAfterAnOutageButNotAfterARenewal(t *testing.T) {
	t.Run("requests fail", func(t *testing.T) { testOutage(t, &fakeAPI{}) })
	t.Run("requests hang", func(t *testing.T) { testOutage(t, &fakeAPI{hangs: true}) })
}

func testOutage(t *testing.T, api *fakeAPI) {
	synctest.Test(t, func(t *testing.T) {
		g, monitor := NewWithT(t), NewMonitor(clock.RealClock{})
		api.resourceVersion.Store(new("9"))
		informer := monitor.NewInformer(&cache.ListWatch{ListWithContextFunc: api.list, WatchFuncWithContext: api.watch}, &corev1.Node{}, 0, nil)
		go informer.RunWithContext(t.Context())
		synctest.Sleep(time.Minute)

		api.resourceVersion.Store(new("5"))
		api.openWatch.Load().Stop()
		synctest.Sleep(time.Minute)
		g.Expect(monitor.AreConnected()).To(BeTrue())
		g.Expect(informer.GetStore().List()).To(ConsistOf(HaveField("ResourceVersion", "9")))

		api.down.Store(true)
		api.openWatch.Load().Stop()
		synctest.Sleep(5 * time.Minute)
		g.Expect(monitor.AreConnected()).To(BeFalse())

		api.down.Store(false)
		synctest.Sleep(3 * time.Second)
		g.Expect(monitor.AreConnected()).To(BeTrue())
		g.Expect(informer.GetStore().List()).To(ConsistOf(HaveField("ResourceVersion", "5")))
	})
}
