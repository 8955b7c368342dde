package cluster

import (
	"context"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// Live keeps Peers, their Events, observations and Nodes current through watches.
type Live struct {
	client    *Client
	informers map[Part]cache.SharedIndexInformer

	mutex sync.Mutex
	// pulse holds the controller's Lease and pods, as last polled.
	pulse *Snapshot
	// gaps holds the error of the latest attempt to list or watch each part.
	gaps map[Part]error
}

// Follow returns once everything has been read, and goes on until ctx ends.
func (c *Client) Follow(ctx context.Context) (*Live, error) {
	const pollEvery = 3 * time.Second
	l := &Live{client: c, informers: map[Part]cache.SharedIndexInformer{}, gaps: map[Part]error{}}
	l.inform(ctx, Peers, &v1alpha1.Peer{}, &v1alpha1.PeerList{}, nil)
	l.inform(ctx, Observations, &v1alpha1.PeerObservation{}, &v1alpha1.PeerObservationList{}, nil)
	l.inform(ctx, Nodes, &corev1.Node{}, &corev1.NodeList{}, nil)
	l.inform(ctx, Events, &corev1.Event{}, &corev1.EventList{}, onPeers)
	go wait.UntilWithContext(ctx, l.poll, pollEvery)

	return l, wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		settled := l.pulse != nil
		for part, informer := range l.informers {
			settled = settled && (informer.HasSynced() || l.gaps[part] != nil)
		}
		return settled, l.gaps[Peers]
	})
}

func (l *Live) inform(ctx context.Context, part Part, example client.Object, empty client.ObjectList, only fields.Selector) {
	fresh := func() client.ObjectList { return empty.DeepCopyObject().(client.ObjectList) }
	scoped := func(o metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{Raw: &o, FieldSelector: only, Limit: o.Limit, Continue: o.Continue}
	}
	l.informers[part] = cache.NewSharedIndexInformer(listFirst{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := fresh()
			err := l.client.List(ctx, list, scoped(options))
			if err != nil {
				l.note(part, err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			watcher, err := l.client.Watch(ctx, fresh(), scoped(options))
			l.note(part, err)
			return watcher, err
		},
	}}, example, 0, nil)
	go l.informers[part].RunWithContext(ctx)
}

// listFirst declines client-go's streamed list, which takes three times the work for the same objects.
type listFirst struct{ *cache.ListWatch }

func (listFirst) IsWatchListSemanticsUnSupported() bool { return true }

func (l *Live) note(part Part, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if delete(l.gaps, part); err != nil {
		l.gaps[part] = l.client.explainList(err)
	}
}

// poll also notices a connection that died in silence, which a watch takes long to.
func (l *Live) poll(ctx context.Context) {
	const timeout = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	pulse, _ := l.client.Read(ctx, LeaderLease(), ManagerPods()) // Gaps holds the errors
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.pulse = pulse
}

// Snapshot shares its objects with the watches, so they must not be changed.
func (l *Live) Snapshot() *Snapshot {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	s := *l.pulse
	s.Now, s.Gaps = l.client.Now(), maps.Clone(s.Gaps)
	maps.Copy(s.Gaps, l.gaps)
	s.Peers = typed[*v1alpha1.Peer](l.informers[Peers].GetStore().List())
	s.Observations = typed[*v1alpha1.PeerObservation](l.informers[Observations].GetStore().List())
	s.Nodes = typed[*corev1.Node](l.informers[Nodes].GetStore().List())
	s.Events = typed[*corev1.Event](l.informers[Events].GetStore().List())
	return &s
}
