package bench

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"k8s.io/client-go/rest"
)

// usage is what the kernel says of a process: bytes resident now and at most, and seconds of CPU.
type usage struct{ resident, peak, cpu float64 }

func usageOf(pid int) usage {
	proc := must(procfs.NewProc(pid))
	status := must(proc.NewStatus())
	return usage{float64(status.VmRSS), float64(status.VmHWM), must(proc.Stat()).CPUTime()}
}

// byteCounter counts the bytes that arrive over the connections that it dials.
type byteCounter struct{ atomic.Int64 }

func (t *byteCounter) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return counted{conn, t}, err
}

type counted struct {
	net.Conn
	traffic *byteCounter
}

func (c counted) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	c.traffic.Add(int64(n))
	return n, err
}

type metrics map[string]*dto.MetricFamily

func scrape(client *http.Client, url string) metrics {
	reply := must(client.Get(url + "/metrics"))
	defer reply.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return must(parser.TextToMetricFamilies(reply.Body))
}

// sum adds up every series of a gauge or a counter.
func (m metrics) sum(name string) (total float64) {
	for _, series := range m[name].GetMetric() {
		total += series.GetGauge().GetValue() + series.GetCounter().GetValue()
	}
	return total
}

// requests are the API server's own counts, by "verb resource/subresource", of the kinds that peerwatch touches.
type requests map[string]float64

func (m metrics) requests() requests {
	counts := requests{}
	for _, series := range m["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, l := range series.GetLabel() {
			labels[l.GetName()] = l.GetValue()
		}
		if slices.Contains([]string{"peers", "peerobservations", "verificationrounds", "nodes", "pods", "events"}, labels["resource"]) {
			counts[labels["verb"]+" "+strings.TrimSuffix(labels["resource"]+"/"+labels["subresource"], "/")] += series.GetCounter().GetValue()
		}
	}
	return counts
}

func (r requests) sum(verbs ...string) (total float64) {
	for kind, n := range r {
		if verb, _, _ := strings.Cut(kind, " "); slices.Contains(verbs, verb) {
			total += n
		}
	}
	return total
}

func (r requests) writes() float64 { return r.sum("POST", "PUT", "PATCH", "APPLY", "DELETE") }
func (r requests) reads() float64  { return r.sum("GET", "LIST") }

// reading is a fleet's counters at one time, or what they gained over a span.
type reading struct {
	at                              time.Time
	managerCPU, serverCPU           float64
	managerReceived, proberReceived float64
	requests                        requests
}

func (f *fleet) read() reading {
	server := scrape(must(rest.HTTPClientFor(f.Config)), strings.TrimSuffix(f.Config.Host, "/"))
	return reading{
		at: time.Now(), managerCPU: usageOf(f.manager.Pid).cpu, serverCPU: server.sum("process_cpu_seconds_total"),
		managerReceived: float64(must(must(procfs.NewProc(f.manager.Pid)).IO()).RChar), proberReceived: float64(f.traffic.Load()),
		requests: server.requests(),
	}
}

// measure returns the gain in each counter while something happens, and the seconds that it took.
func (f *fleet) measure(happen func()) (gain reading, span float64) {
	before := f.read()
	happen()
	gain = f.read()
	gain.managerCPU -= before.managerCPU
	gain.serverCPU -= before.serverCPU
	gain.managerReceived -= before.managerReceived
	gain.proberReceived -= before.proberReceived
	for kind := range gain.requests {
		if gain.requests[kind] -= before.requests[kind]; gain.requests[kind] == 0 {
			delete(gain.requests, kind)
		}
	}
	return gain, gain.at.Sub(before.at).Seconds()
}

// timeGets fetches a URL a hundred times, each on a new connection, and returns the size of the last body too.
func timeGets(url string) (took samples, size int64) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for range 100 {
		began := time.Now()
		reply := must(client.Get(url))
		size = must(io.Copy(io.Discard, reply.Body))
		check(reply.Body.Close())
		if took = append(took, time.Since(began)); reply.StatusCode != http.StatusOK {
			panic(url + ": " + reply.Status)
		}
	}
	return took, size
}
