package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

// TestProberPod measures idle probers as the chart runs them, with every check on. With six nodes each has the usual five targets.
func TestProberPod(t *testing.T) {
	nodes := []string{"server", "b", "c", "d", "e", "f"}
	k := startKubelets(t, cluster.Options{Nodes: nodes})
	must(traffic.StartDNS(t.Context(), k.cluster))
	k.installChart()
	watchNodes(t, k.cluster.Config()).await(ready, nodes...)
	var pods corev1.PodList
	check(k.List(t.Context(), &pods, client.MatchingLabels{"app.kubernetes.io/component": "prober"}))
	scraper := &http.Client{Transport: &http.Transport{DialContext: k.cluster.ControlPlane().Dial, DisableKeepAlives: true}}
	scrapeAll := func() (all []metrics) {
		for _, pod := range pods.Items {
			all = append(all, scrape(scraper, "http://"+pod.Status.PodIP+":7948"))
		}
		return all
	}

	time.Sleep(*idle / 2)
	before := scrapeAll()
	time.Sleep(*idle)
	tb := newTable(t, fmt.Sprintf("Idle prober pods on %d kubelets", len(nodes)), "Node", "Resident", "Millicores", "Writes a second")
	for i, after := range scrapeAll() {
		getRate := func(name string) float64 { return (after.sum(name) - before[i].sum(name)) / idle.Seconds() }
		tb.row(pods.Items[i].Spec.NodeName, mebibytes(after.sum("process_resident_memory_bytes")),
			fmt.Sprintf("%.1f", 1000*getRate("process_cpu_seconds_total")), fmt.Sprintf("%.2f", getRate("peerwatch_prober_writes_total")))
	}
}
