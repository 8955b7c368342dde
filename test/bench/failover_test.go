package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

// failoverCase says which roles the node that loses power has. Node a leads kube-controller-manager, and b never fails.
type failoverCase struct {
	name                               string
	servers                            int
	victim, leaderNode, etcdLeaderNode string
}

var failoverCases = []failoverCase{
	{name: "An ordinary node", victim: "c", leaderNode: "b"},
	{name: "The leading manager's node", victim: "c", leaderNode: "c"},
	{name: "A server that is an etcd follower", servers: 3, victim: "c", leaderNode: "b", etcdLeaderNode: "b"},
	{name: "The server that leads etcd", servers: 3, victim: "c", leaderNode: "b", etcdLeaderNode: "c"},
	{name: "The server that leads etcd and runs the leading manager", servers: 3, victim: "c", leaderNode: "c", etcdLeaderNode: "c"},
	{name: "The server that leads kube-controller-manager", servers: 3, victim: "a", leaderNode: "b", etcdLeaderNode: "b"},
}

// failoverResult has times from the power loss.
type failoverResult struct {
	taint, firstWrite, lastFailure time.Duration
	failedCount                    int
}

// TestFailover cuts the power of one of three nodes. Each trial has a new cluster, because connections drift to the servers that survive.
func TestFailover(t *testing.T) {
	tb := newTable(t, fmt.Sprintf("One of three nodes loses power, each trial, at %d requests a second", requestsPerSecond),
		"Power loss of", "Taint", "The API accepts a write", "Last failed request", "Failed requests")
	for _, c := range failoverCases {
		var taints, firstWrites, lastFailures samples
		var failedCounts []string
		for range *clusterTrials {
			t.Run(c.name, func(t *testing.T) {
				result := c.runTrial(t)
				t.Logf("%+v", result)
				taints, firstWrites, lastFailures = append(taints, result.taint), append(firstWrites, result.firstWrite), append(lastFailures, result.lastFailure)
				failedCounts = append(failedCounts, fmt.Sprint(result.failedCount))
			})
		}
		if len(taints) > 0 {
			tb.row(c.name, taints.each(), firstWrites.each(), lastFailures.each(), strings.Join(failedCounts, ", "))
		}
	}
}

func (c failoverCase) runTrial(t *testing.T) (result failoverResult) {
	const observer = "b"
	ctx, nodes := t.Context(), []string{"a", observer, "c"}
	k := startKubelets(t, cluster.Options{Nodes: nodes, Servers: c.servers})
	config := k.cluster.Config()
	if c.servers > 0 {
		config = k.cluster.ConfigOf(observer)
		k.WithWatch = must(apiserver.NewClient(config))
		check(k.cluster.SetEtcdLeader(ctx, c.etcdLeaderNode))
	}
	w := watchNodes(t, config)
	k.installChartWithLeaderOn(c.leaderNode)
	check(traffic.ImportResponder(ctx, k.cluster))
	for _, node := range nodes {
		check(k.Create(ctx, traffic.NewPod("web", node)))
	}
	service := traffic.NewService("web", "web")
	check(k.Create(ctx, service))
	k.waitForReadyPods("web", len(nodes))
	w.await(ready, nodes...)
	time.Sleep(3 * time.Second)
	load := traffic.Start(traffic.ToClusterIP(k.cluster.Node(observer), "tcp", service), requestsPerSecond)
	settle()

	began := time.Now()
	check(k.cluster.Inject(ctx, fault.PowerLoss(c.victim)))
	result.firstWrite = k.waitForWrite().Sub(began)
	result.taint = w.await(tainted, c.victim).Sub(began)
	k.waitForUnreadyEndpoint(service)
	time.Sleep(3 * time.Second)
	failures := traffic.GetFailureTimes(load.Stop(), began)
	result.lastFailure, result.failedCount = slices.Max(failures), len(failures)
	if w.taintCount() != 1 {
		t.Errorf("%d taints were set, expected 1", w.taintCount())
	}
	return result
}

// installChartWithLeaderOn installs the default two managers. The first starts while only node can take it.
func (k kubelets) installChartWithLeaderOn(node string) {
	ctx := k.t.Context()
	run := func(program string, args ...string) {
		if out, err := k.cluster.Command(ctx, program, args...).CombinedOutput(); err != nil {
			k.t.Fatalf("%v\n%s", err, out)
		}
	}
	otherNodes := "--selector=" + corev1.LabelHostname + "!=" + node
	run("kubectl", "cordon", otherNodes)
	run("helm", "install", "peerwatch", filepath.Join(apiserver.Root(), "charts", "peerwatch"), "--namespace=peerwatch", "--create-namespace", "--set=manager.replicas=1")
	until(k.t, "a manager leads", func() bool {
		time.Sleep(100 * time.Millisecond)
		return k.Get(ctx, client.ObjectKey{Namespace: "peerwatch", Name: "peerwatch-manager"}, &coordinationv1.Lease{}) == nil
	})
	run("kubectl", "uncordon", otherNodes)
	run("kubectl", "--namespace=peerwatch", "scale", "deployment/peerwatch-manager", "--replicas=2")
	run("kubectl", "--namespace=peerwatch", "rollout", "status", "deployment/peerwatch-manager")
}

// waitForWrite starts a write every 100 ms, since etcd can lose any one of them, and returns when the first was accepted.
func (k kubelets) waitForWrite() time.Time {
	ctx, cancel := context.WithTimeout(k.t.Context(), time.Minute)
	defer cancel()
	var acceptedAt time.Time
	var first sync.Once
	var writers sync.WaitGroup
	for i := 0; ctx.Err() == nil; i++ {
		writers.Go(func() {
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{"attempt":"%d"}}}`, i))
			writeCtx, cancelWrite := context.WithTimeout(ctx, time.Second)
			defer cancelWrite()
			if k.Patch(writeCtx, &corev1.Namespace{Name: metav1.NamespacePublic}, patch) == nil {
				first.Do(func() { acceptedAt = time.Now() })
				cancel()
			}
		})
		time.Sleep(100 * time.Millisecond)
	}
	writers.Wait()
	if acceptedAt.IsZero() {
		k.t.Fatal("the API server accepted no write for a minute")
	}
	return acceptedAt
}

func (k kubelets) waitForUnreadyEndpoint(service *corev1.Service) {
	until(k.t, "an endpoint of "+service.Name+" is not ready", func() bool {
		time.Sleep(200 * time.Millisecond)
		var list discoveryv1.EndpointSliceList
		err := k.List(k.t.Context(), &list, client.MatchingLabels{discoveryv1.LabelServiceName: service.Name})
		return err == nil && slices.ContainsFunc(list.Items[0].Endpoints, func(e discoveryv1.Endpoint) bool { return !*e.Conditions.Ready })
	})
}
