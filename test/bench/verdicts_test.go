package bench

import (
	"fmt"
	"strconv"
	"testing"
	"time"
)

var rivals = []system{peerwatch, peerwatchSlower, memberlistLAN, memberlistRetuned}

func columns(first ...string) []string {
	for _, sys := range rivals {
		first = append(first, sys.name)
	}
	return first
}

// cells runs a subtest for each system, so that -test.run can pick one.
func cells(t *testing.T, cell func(*testing.T, system) string) []string {
	row := make([]string, len(rivals))
	for i, sys := range rivals {
		t.Run(sys.name, func(t *testing.T) { row[i] = cell(t, sys) })
	}
	return row
}

func TestFalseVerdicts(t *testing.T) {
	const title = "False verdicts per node-day, simulated (verdicts in node-days; Degraded or memberlist's suspicions per node-day)"
	tb := newTable(t, title, columns("Fault", "Peers")...)
	add := func(m faultModel, usual ...int) {
		for _, size := range sizesOr(usual...) {
			t.Run(fmt.Sprintf("%s, %d peers", m.name, size), func(t *testing.T) {
				row := append([]string{m.name, strconv.Itoa(size)}, cells(t, func(t *testing.T, sys system) string {
					return m.falseVerdicts(t, sys, size).String()
				})...)
				t.Log(row)
				tb.row(row...)
			})
		}
	}
	add(loss(1), 5)
	add(loss(10), 5)
	add(loss(20), 3, 5, 16)
	add(loss(30), 3, 16)
	add(outages, 3, 5, 16)
	add(stalls(2*time.Second), 5)
	add(stalls(5*time.Second), 5)
}

func TestAdaptiveThreshold(t *testing.T) {
	const size = 5
	cost := newTable(t, fmt.Sprintf("Crash to verdict after living with a fault, simulated, %d peers: median and p95 of %d", size, *trials), columns("Fault")...)
	for _, m := range []faultModel{calm, loss(20), outages, stalls(5 * time.Second)} {
		row := append([]string{m.name}, cells(t, func(t *testing.T, sys system) string { return m.detection(t, sys, size).spread() })...)
		cost.row(row...)
	}

	first := newTable(t, fmt.Sprintf("A steady peer's first fault, simulated, %d peers: verdicts in %d trials", size, *trials), columns("Fault")...)
	addFirstFaults := func(kind string, setFault func(subject, int, bool), seconds ...float64) {
		for _, length := range seconds {
			first.row(append([]string{fmt.Sprintf("%s of %g s", kind, length)}, cells(t, func(t *testing.T, sys system) string {
				verdicts := 0
				for seed := range uint64(*trials) {
					sys.with(t, seed, size, func(s subject) {
						s.run(20 * time.Second)
						setFault(s, 0, true)
						s.run(time.Duration(length * float64(time.Second)))
						setFault(s, 0, false)
						s.run(30 * time.Second)
						verdicts += s.counts().verdicts
					})
				}
				return strconv.Itoa(verdicts)
			})...)...)
		}
	}
	addFirstFaults("Stall", subject.setStalled, 1, 2, 5)
	addFirstFaults("Outage", subject.setOffline, 1, 1.5, 2, 2.5)
}
