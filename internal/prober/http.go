package prober

import (
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/peerwatch/peerwatch/internal/detector"
)

// ask runs f in the loop, and reports false if there is no epoch just now.
func (p *Prober) ask(f func(time.Time, *detector.Detector)) bool {
	s := p.session.Load()
	return s != nil && s.do(func(now time.Time) { f(now, s.detector.Detector) })
}

// Handler serves the local table, health and metrics at an address. Neither check depends on
// the API server or on other peers: a restart would mend no such fault, and would lose the key.
func (p *Prober) Handler(at net.Addr) http.Handler {
	running := func() bool { return p.ask(func(time.Time, *detector.Detector) {}) }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) { running() }) // hangs if the loop does
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if name := p.tcpCheck.NodeName; name != "" {
			w.Header().Set(peerHeader, string(name))
		}
		if !running() {
			notAnnounced(w)
		}
	})
	mux.HandleFunc("GET /v1/peers", p.servePeers)
	// A compressor would cost a megabyte to save a few kilobytes.
	mux.Handle("GET /metrics", promhttp.HandlerFor(p.metrics.registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 4}))
	if isLoopback(at.String()) {
		return localOnly(mux)
	}
	return mux
}

func (p *Prober) servePeers(w http.ResponseWriter, _ *http.Request) {
	table, ok := p.table()
	if !ok {
		notAnnounced(w)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = json.NewEncoder(w).Encode(table) // the client has gone
}

func notAnnounced(w http.ResponseWriter) {
	http.Error(w, "not announced yet", http.StatusServiceUnavailable)
}

// localOnly keeps out a web page whose own name has been pointed at this machine.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback(r.Host) {
			http.Error(w, "this prober listens on loopback: ask for it as localhost or 127.0.0.1", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}
