package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/test/local"
)

// TestProber puts one prober process, and one memberlist process, each among peers that run in this process.
func TestProber(t *testing.T) {
	member := filepath.Join(t.TempDir(), "member")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", member, "./member").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cost := newTable(t, "One idle process", "Peers", "prober: resident", "prober: millicores", "memberlist: resident", "memberlist: millicores")
	times := newTable(t, "The prober's interfaces", "Peers", "Start to Ready, median of 5", "/v1/peers, median and p99", "/metrics, median and p99", "Crash until every table that lists it says SUSPECT, median of 5")
	for _, size := range sizesOr(6, 100) {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			f := newFleet(t, size-1, onLoopback)
			ours, starts := f.addProcess()
			others, stop := membersOnLoopback(size-1, 1)
			defer stop()
			theirs := must(local.Start(filepath.Join(f.Dir, "member.log"), member, others.list[0].LocalNode().Address()))
			defer theirs.Kill()
			until(t, "the member has joined", func() bool { return others.list[0].NumMembers() == size })

			time.Sleep(*idle / 2)
			pids := []int{ours.Pid, theirs.Pid}
			before := []usage{usageOf(pids[0]), usageOf(pids[1])}
			time.Sleep(*idle)
			row := []string{strconv.Itoa(size)}
			for i, pid := range pids {
				after := usageOf(pid)
				row = append(row, mebibytes(after.resident), fmt.Sprintf("%.1f", 1000*(after.cpu-before[i].cpu)/idle.Seconds()))
			}
			cost.row(row...)

			row = []string{strconv.Itoa(size), seconds(starts.median())}
			for _, path := range []string{"/v1/peers", "/metrics"} {
				took, _ := timeGets(ours.URL() + path)
				row = append(row, millis(took.median())+", "+millis(took.quantile(0.99)))
			}
			times.row(append(row, f.gossipSpread())...)
		})
	}
}

// addProcess starts bin/prober on a new Node five times, and keeps the last.
func (f *fleet) addProcess() (p *local.Process, toReady samples) {
	for {
		name := fmt.Sprint("process-", len(toReady))
		f.createNode(name)
		began := time.Now()
		p = must(f.StartProber(f.t.Context(), name, "--tcp-check"))
		if toReady = append(toReady, f.await(ready, name).Sub(began)); len(toReady) == 5 {
			return p, toReady
		}
		p.Kill()
		f.deleteNode(name)
		settle()
	}
}

// gossipSpread polls the tables of the probers in this process, so it is up to one sweep late.
func (f *fleet) gossipSpread() string {
	var took samples
	tables := 0
	for _, victim := range slices.Clone(f.names[:5]) {
		stateIn := func(name string) membership.State {
			var table prober.Table
			check(json.Unmarshal(f.live[name].table(), &table))
			if i := slices.IndexFunc(table.Peers, func(p prober.Peer) bool { return string(p.Name) == victim }); i >= 0 {
				return table.Peers[i].State
			}
			return ""
		}
		waiting := slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return stateIn(name) != membership.Active })
		tables += len(waiting)
		began := f.crash(victim)
		until(f.t, "every table has heard", func() bool {
			for len(waiting) > 0 && stateIn(waiting[0]) != membership.Active {
				waiting = waiting[1:]
			}
			return len(waiting) == 0
		})
		took = append(took, time.Since(began))
		f.await(tainted, victim)
		f.start(victim)
		f.await(ready, victim)
		settle()
	}
	return fmt.Sprintf("%s (%d tables)", seconds(took.median()), tables/len(took))
}
