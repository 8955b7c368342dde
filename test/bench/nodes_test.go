package bench

import (
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/test/local"
)

// sign is something that a Node shows.
type sign string

const (
	ready        sign = "ready"
	tainted      sign = "tainted"
	inactive     sign = "INACTIVE"
	stockReady   sign = "free of Kubernetes' taints"
	stockTainted sign = "tainted by Kubernetes"
)

func signsOf(node *corev1.Node) map[sign]bool {
	m := nodestate.GetCurrent(node)
	stock := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeUnreachable || t.Key == corev1.TaintNodeNotReady
	})
	return map[sign]bool{
		ready: local.Ready(m), tainted: local.Unreachable(m), inactive: m.Labels[v1alpha1.LabelState] == string(v1alpha1.StateInactive),
		stockReady: !stock, stockTainted: stock,
	}
}

// nodeWatch notes when each sign reached a watcher of Nodes, as it would reach the scheduler.
type nodeWatch struct {
	t     *testing.T
	mu    sync.Mutex
	since map[showing]time.Time
	// taints counts each time that one of ours appeared.
	taints int
}

type showing struct {
	node string
	sign sign
}

func watchNodes(t *testing.T, config *rest.Config) *nodeWatch {
	w := &nodeWatch{t: t, since: map[showing]time.Time{}}
	config = rest.CopyConfig(config)
	config.ContentType = "application/vnd.kubernetes.protobuf"
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(must(corev1client.NewForConfig(config)).RESTClient(), "nodes", "", fields.Everything()),
		ObjectType:    &corev1.Node{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: w.see, UpdateFunc: func(_, node any) { w.see(node) }},
	})
	go informer.RunWithContext(t.Context())
	return w
}

func (w *nodeWatch) see(object any) {
	now, node := time.Now(), object.(*corev1.Node)
	w.mu.Lock()
	defer w.mu.Unlock()
	for s, shown := range signsOf(node) {
		switch key := (showing{node.Name, s}); {
		case !shown:
			delete(w.since, key)
		case w.since[key].IsZero():
			if w.since[key] = now; s == tainted {
				w.taints++
			}
		}
	}
}

// await waits until all the nodes show a sign at once, and returns when the last began to.
func (w *nodeWatch) await(s sign, nodes ...string) (last time.Time) {
	until(w.t, nodes[0]+" and its like are "+string(s), func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, node := range nodes {
			since := w.since[showing{node, s}]
			if since.IsZero() {
				return false
			}
			if since.After(last) {
				last = since
			}
		}
		return true
	})
	return last
}

func (w *nodeWatch) taintCount() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.taints
}
