package bench

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// TestScale has a column for each size, so that growth can be read along a row.
func TestScale(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // the API server needs the cores more than the prober pool needs to be small
	sizes := sizesOr(10, 100, 1000)
	header, rows := []string{"Peers"}, [][]string{}
	for _, size := range sizes {
		header = append(header, strconv.Itoa(size))
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			singles := min(*crashes, size/2)
			row := 0
			measureScale(t, size, singles, func(label, format string, values ...any) {
				if row == len(rows) {
					rows = append(rows, []string{label})
				}
				rows[row] = append(rows[row], fmt.Sprintf(format, values...))
				t.Log(rows[row])
				row++
			})
		})
	}
	tb := newTable(t, "The manager and the API server as the cluster grows", header...)
	for _, row := range rows {
		tb.row(row...)
	}
}

func measureScale(t *testing.T, size, singles int, note func(label, format string, values ...any)) {
	f, n := newFleet(t, size, newPoolRunner(t)), float64(size)
	note("First prober started to all Ready", "%.0f s", time.Since(f.began).Seconds())
	f.awaitQuiet()

	gain, span := f.measure(func() { time.Sleep(*idle) })
	t.Log("idle:", gain.requests)
	note("Idle: manager resident", "%s", mebibytes(usageOf(f.manager.Pid).resident))
	note("Idle: manager CPU, millicores", "%.0f", 1000*gain.managerCPU/span)
	note("Idle: API server CPU, millicores", "%.0f", 1000*gain.serverCPU/span)
	note("Idle: writes a second per node", "%.3f", gain.requests.writes()/span/n)
	note("Idle: reads a second", "%.1f", gain.requests.reads()/span)
	note("Idle: bytes a second to the manager, per node", "%.0f", gain.managerReceived/span/n)
	note("Idle: bytes a second to each prober", "%.0f", gain.proberReceived/span/n)

	gain, _ = f.measure(func() {
		f.replace(f.names[0])
		f.awaitQuiet()
	})
	t.Log("one node replaced:", gain.requests)
	note("One node replaced: status writes and deletions", "%.0f", gain.requests.sum("PUT", "DELETE"))

	var toTaint, afterReport samples
	gain, _ = f.measure(func() {
		for _, victim := range f.names[:singles] {
			began := f.crash(victim)
			taint := f.await(tainted, victim)
			toTaint, afterReport = append(toTaint, taint.Sub(began)), append(afterReport, taint.Sub(f.decidingReport(victim)))
			time.Sleep(time.Second) // the last witnesses report
			f.start(victim)
			f.await(ready, victim)
			time.Sleep(time.Second)
		}
	})
	t.Log("single crashes:", gain.requests, slices.Sorted(slices.Values(afterReport)))
	note("One crash: to the taint, median and p95", "%s", toTaint.spread())
	note("One crash: deciding report to taint, median and p99", "%s, %s (of %d)", millis(afterReport.median()), millis(afterReport.quantile(0.99)), singles)

	f.awaitQuiet()
	victims, taints := f.worstVictims(size/4), f.taintCount()
	var took samples
	var crashed time.Time
	gain, span = f.measure(func() {
		crashed = f.crash(victims...)
		for _, victim := range victims {
			took = append(took, f.await(tainted, victim).Sub(crashed))
		}
	})
	t.Log("mass crash:", gain.requests)
	note("A quarter crash: half tainted, all tainted", "%s, %s", seconds(took.median()), seconds(slices.Max(took)))
	note("A quarter crash: writes until then", "%.0f", gain.requests.writes())
	note("A quarter crash: cores used by manager, API server", "%.2f, %.2f", gain.managerCPU/span, gain.serverCPU/span)
	note("A quarter crash: all INACTIVE", "%.0f s", f.await(inactive, victims...).Sub(crashed).Seconds())
	f.awaitManager()
	note("A quarter crash: manager quiet again", "%.0f s", time.Since(crashed).Seconds())
	note("Live nodes tainted, in the whole run", "%d", f.taintCount()-singles-len(victims))
	t.Log("live nodes tainted before the mass crash:", taints-singles)
	note("Manager resident at most", "%s", mebibytes(usageOf(f.manager.Pid).peak))

	step := scrape(http.DefaultClient, f.managerURL)["peerwatch_judge_step_seconds"].GetMetric()[0].GetHistogram()
	note("Evaluating every peer once, mean", "%.2f ms", 1000*step.GetSampleSum()/float64(step.GetSampleCount()))
	scrapes, bytes := timeGets(f.managerURL + "/metrics")
	note("Manager's /metrics, median", "%s (%d kB)", millis(scrapes.median()), bytes/1000)
}

// worstVictims begins with a peer and all its witnesses, so that nobody is left to report its failure.
func (f *fleet) worstVictims(count int) []string {
	var peer v1alpha1.Peer
	check(f.Client.Get(f.t.Context(), client.ObjectKey{Name: f.names[len(f.names)-1]}, &peer))
	victims := []string{peer.Name}
	for _, witness := range peer.Status.Witnesses {
		victims = append(victims, witness.Name)
	}
	for _, name := range slices.Backward(f.names) {
		if !slices.Contains(victims, name) {
			victims = append(victims, name)
		}
	}
	return victims[:count]
}

// awaitManager waits until the manager has worked off its queues, but for a trickle, and returns the last 10 s of requests.
func (f *fleet) awaitManager() requests {
	var gain reading
	until(f.t, "the manager has stopped writing", func() bool {
		gain, _ = f.measure(func() { time.Sleep(10 * time.Second) })
		f.t.Log(gain.requests)
		return gain.requests.sum("PUT", "DELETE") <= float64(1+len(f.names)/50)
	})
	return gain.requests
}

// awaitQuiet also waits until the probers have filled their tables.
func (f *fleet) awaitQuiet() {
	until(f.t, "the probers have stopped reading keys", func() bool { return f.awaitManager()["GET peers"] <= float64(2+len(f.names)/5) })
}
