package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// TestSoak crashes a peer every few seconds, then restarts it or replaces its Node. One prober process lives through it all.
func TestSoak(t *testing.T) {
	size := sizesOr(10)[0]
	tb := newTable(t, fmt.Sprintf("Soak under churn, %d peers", size),
		"Minute", "Crashes", "Manager resident", "Manager goroutines", "Manager series", "Prober resident", "Prober goroutines", "Peers", "Observations")
	f := newFleet(t, size-1, onLoopback)
	process, _ := f.addProcess()
	count := func(list client.ObjectList) string {
		check(f.Client.List(t.Context(), list))
		return strconv.Itoa(meta.LenList(list))
	}
	const parts = 5
	began, crashed := time.Now(), 0
	for part := range time.Duration(parts + 1) {
		for ; time.Since(began) < part**soak/parts; crashed++ {
			victim := f.names[rand.N(len(f.names))]
			f.crash(victim)
			if f.await(tainted, victim); crashed%2 == 0 {
				f.replace(victim)
			} else {
				f.start(victim)
				f.await(ready, victim)
			}
			settle()
		}
		f.awaitQuiet()
		manager, series := scrape(http.DefaultClient, f.managerURL), 0
		for _, family := range manager {
			series += len(family.GetMetric())
		}
		tb.row(fmt.Sprintf("%.0f", time.Since(began).Minutes()), strconv.Itoa(crashed),
			mebibytes(usageOf(f.manager.Pid).resident), fmt.Sprint(manager.sum("go_goroutines")), strconv.Itoa(series),
			mebibytes(usageOf(process.Pid).resident), fmt.Sprint(scrape(http.DefaultClient, process.URL()).sum("go_goroutines")),
			count(&v1alpha1.PeerList{}), count(&v1alpha1.PeerObservationList{}))
		t.Log(tb.lines[len(tb.lines)-1])
	}
	t.Log("live nodes tainted:", f.taintCount()-crashed)
}
