package bench

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

// TestFullNode times the withdrawal of 110 running pods in ten Services.
func TestFullNode(t *testing.T) {
	const podCount, serviceCount = 110, 10
	k, victim := startKubelets(t, cluster.Options{Nodes: kubeletNodes}), kubeletNodes[3]
	k.installChart()
	w := watchNodes(t, k.cluster.Config())
	for i := range podCount + serviceCount {
		node, serviceName := victim, fmt.Sprint("service-", i%serviceCount)
		if i < serviceCount {
			node = kubeletNodes[1]
			service := traffic.NewService(serviceName, "")
			service.Spec.Selector = map[string]string{"service": serviceName}
			check(k.Create(t.Context(), service))
		}
		pod := traffic.NewPod("full", node)
		pod.Labels["service"], pod.Spec.Containers[0].Image = serviceName, cluster.PauseImage
		check(k.Create(t.Context(), pod))
	}

	var withdrawals, restorations samples
	for range 3 {
		k.waitForReadyPods("full", podCount+serviceCount)
		w.await(ready, kubeletNodes...)
		time.Sleep(15 * time.Second)
		// Each change is timed from the Peer's status, which both the taint and the pods follow.
		timeChange := func(cause func(), state v1alpha1.PeerState, isDone func(*corev1.Pod) bool) time.Duration {
			peers := must(k.Watch(t.Context(), &v1alpha1.PeerList{}, client.MatchingFields{"metadata.name": victim}))
			defer peers.Stop()
			pods := must(k.Watch(t.Context(), &corev1.PodList{}, client.MatchingFields{"spec.nodeName": victim}, client.MatchingLabels{"app": "full"}))
			defer pods.Stop()
			cause()
			var verdictAt time.Time
			for done := sets.New[types.UID](); len(done) < podCount; {
				select {
				case event := <-peers.ResultChan():
					if verdictAt.IsZero() && event.Object.(*v1alpha1.Peer).Status.State == state {
						verdictAt = time.Now()
					}
				case event := <-pods.ResultChan():
					if pod := event.Object.(*corev1.Pod); isDone(pod) {
						done.Insert(pod.UID)
					}
				}
			}
			return time.Since(verdictAt)
		}
		withdrawals = append(withdrawals, timeChange(func() { check(k.cluster.Inject(t.Context(), fault.PowerLoss(victim))) }, v1alpha1.StateSuspect, readiness.IsWithdrawn))
		time.Sleep(10 * time.Second)
		restorations = append(restorations, timeChange(func() { check(k.cluster.Heal(t.Context())) }, v1alpha1.StateActive, readiness.IsReady))
	}
	tb := newTable(t, fmt.Sprintf("A node with %d Service pods, each trial", podCount), "From, to", "Time")
	tb.row("SUSPECT, the last pod withdrawn", withdrawals.each())
	tb.row("ACTIVE, the last pod Ready", restorations.each())
}

// TestManyPods measures a new manager before and after 5,000 pods join 250 Services. The pods are API objects on a Node with no kubelet.
func TestManyPods(t *testing.T) {
	const podCount, serviceCount, virtualNode = 5000, 250, "virtual"
	k := startKubelets(t, cluster.Options{Nodes: kubeletNodes})
	k.installChart()
	tb := newTable(t, "The manager, idle", "Service pods", "Resident", "Its writes a minute")
	measure := func(label string) {
		check(k.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace("peerwatch"), managerLabels))
		time.Sleep(45 * time.Second)
		before := k.scrapeManager()
		time.Sleep(time.Minute)
		after := k.scrapeManager()
		const writes = `rest_client_requests_total\{.*method="(?:PUT|PATCH|POST|DELETE)".*\}`
		tb.row(label, mebibytes(sumSeries(after, "process_resident_memory_bytes")), fmt.Sprint(sumSeries(after, writes)-sumSeries(before, writes)))
	}
	measure("0")

	check(k.Create(t.Context(), &corev1.Node{Name: virtualNode}))
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range podCount {
		writers.Go(func() error {
			pod := traffic.NewPod(fmt.Sprint("app-", i%serviceCount), virtualNode)
			pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			check(k.Create(t.Context(), pod))
			return k.Status().Patch(t.Context(), pod, client.RawPatch(types.MergePatchType,
				fmt.Appendf(nil, `{"status":{"phase":"Running","podIP":"10.42.%d.%d"}}`, 100+i/250, 1+i%250)))
		})
	}
	check(writers.Wait())
	for i := range serviceCount {
		check(k.Create(t.Context(), traffic.NewService(fmt.Sprint("app-", i), fmt.Sprint("app-", i))))
	}
	measure("5,000")
}

var managerLabels = client.MatchingLabels{"app.kubernetes.io/component": "manager"}

func (k kubelets) scrapeManager() []byte {
	pods := must(corev1client.NewForConfig(k.cluster.Config())).Pods("peerwatch")
	managers := must(pods.List(k.t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=manager"}))
	return must(pods.ProxyGet("http", managers.Items[0].Name, "8080", "metrics", nil).DoRaw(k.t.Context()))
}

// sumSeries adds the values of the series that match pattern.
func sumSeries(metrics []byte, pattern string) (sum float64) {
	for _, match := range regexp.MustCompile(`(?m)^`+pattern+` (\S+)$`).FindAllSubmatch(metrics, -1) {
		sum += must(strconv.ParseFloat(string(bytes.TrimSpace(match[1])), 64))
	}
	return sum
}
