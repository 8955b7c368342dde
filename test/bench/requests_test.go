package bench

import (
	"fmt"
	"image/color"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/traffic"
)

const (
	requestsPerSecond = 50
	faultDuration     = 65 * time.Second
)

// TestRequests counts failed requests through two like Services under the same fault.
// The pods of the second opt out, so that only stock Kubernetes handles them.
func TestRequests(t *testing.T) {
	k := startKubelets(t, cluster.Options{Nodes: kubeletNodes})
	k.installChart()
	w := watchNodes(t, k.cluster.Config())
	check(traffic.ImportResponder(t.Context(), k.cluster))
	var targets []traffic.Target
	for _, app := range []string{"ours", "stock"} {
		for _, node := range kubeletNodes {
			pod := traffic.NewPod(app, node)
			pod.Labels[v1alpha1.LabelServiceFailover] = fmt.Sprint(app == "ours")
			check(k.Create(t.Context(), pod))
		}
		service := traffic.NewService(app, app)
		check(k.Create(t.Context(), service))
		targets = append(targets, traffic.ToClusterIP(k.cluster.Node(kubeletNodes[0]), "tcp", service))
	}

	tb := newTable(t, fmt.Sprintf("Failed requests in %s, at %d a second to four pods", faultDuration, requestsPerSecond),
		"Fault", "peerwatch: failed", "Last failure", "Stock Kubernetes: failed", "Last failure", "Ratio")
	var powerLosses [2][]time.Duration
	runTrial := func(name string, f fault.Fault) [2][]time.Duration {
		w.await(ready, kubeletNodes...)
		w.await(stockReady, kubeletNodes...)
		k.waitForReadyPods("ours", len(kubeletNodes))
		k.waitForReadyPods("stock", len(kubeletNodes))
		loads := []*traffic.Load{traffic.Start(targets[0], requestsPerSecond), traffic.Start(targets[1], requestsPerSecond)}
		time.Sleep(5 * time.Second)
		settle()
		began := time.Now()
		check(k.cluster.Inject(t.Context(), f))
		time.Sleep(faultDuration)
		stockRequests := make(chan []traffic.Request)
		go func() { stockRequests <- loads[1].Stop() }()
		ours, stock := traffic.GetFailureTimes(loads[0].Stop(), began), traffic.GetFailureTimes(<-stockRequests, began)
		check(k.cluster.Heal(t.Context()))
		tb.row(name, fmt.Sprint(len(ours)), seconds(slices.Max(ours)), fmt.Sprint(len(stock)), seconds(slices.Max(stock)),
			fmt.Sprintf("%.0fx", float64(len(stock))/float64(len(ours))))
		return [2][]time.Duration{ours, stock}
	}
	victims := kubeletNodes[1:]
	for _, victim := range victims {
		for i, failures := range runTrial("Power loss", fault.PowerLoss(victim)) {
			powerLosses[i] = append(powerLosses[i], failures...)
		}
	}
	ourCount, stockCount := len(powerLosses[0]), len(powerLosses[1])
	tb.row("All power losses", fmt.Sprint(ourCount), "", fmt.Sprint(stockCount), "", fmt.Sprintf("%.0fx", float64(stockCount)/float64(ourCount)))
	runTrial("Overlay cut", fault.OverlayCut(victims[0]))
	plotFailures(powerLosses, len(victims))
}

func (k kubelets) waitForReadyPods(app string, count int) {
	until(k.t, fmt.Sprintf("%d pods of %s are Ready", count, app), func() bool {
		time.Sleep(500 * time.Millisecond)
		var pods corev1.PodList
		check(k.List(k.t.Context(), &pods, client.MatchingLabels{"app": app}))
		return len(slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !readiness.IsReady(&pod) })) == count
	})
}

// plotFailures draws the share of the requests of each second that failed, as the mean of trialCount trials.
func plotFailures(failures [2][]time.Duration, trialCount int) {
	const firstSecond = -5
	p := newPlot()
	p.Title.Text = fmt.Sprintf("One of four nodes loses power (mean of %d trials)", trialCount)
	p.X.Label.Text, p.Y.Label.Text = "Seconds after the power loss", "Failed requests, %"
	for _, series := range []struct {
		name  string
		times []time.Duration
		color color.Color
	}{{"Stock Kubernetes", failures[1], referenceColor}, {"peerwatch", failures[0], peerwatchColor}} {
		points := make(plotter.XYs, int(faultDuration.Seconds())-firstSecond+1)
		for i := range points {
			points[i].X = float64(firstSecond + i)
		}
		for _, at := range series.times {
			points[min(max(int(at.Seconds()-firstSecond), 0), len(points)-1)].Y += 100 / float64(requestsPerSecond*trialCount)
		}
		line := must(plotter.NewLine(points))
		line.StepStyle, line.Color, line.Width = plotter.PostStep, series.color, 2
		p.Add(line)
		p.Legend.Add(series.name, line)
	}
	p.Y.Max = 45
	savePlot(p, 3.5*vg.Inch, "failed-requests.png")
}
