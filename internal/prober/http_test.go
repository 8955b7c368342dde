package prober_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/prober/standalone"
	"github.com/peerwatch/peerwatch/internal/wire"
)

var loopback = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}

// peer is a real prober on loopback, with mDNS off.
type peer struct {
	*prober.Prober
	config  *standalone.Config
	contact wire.Contact
}

func newPeer(t *testing.T, name membership.Name) *peer {
	g, log := NewWithT(t), slog.New(slog.DiscardHandler)
	config := &standalone.Config{Name: name, StateDir: t.TempDir()}
	store, err := standalone.Open(config, log)
	g.Expect(err).NotTo(HaveOccurred())
	socket, err := prober.Listen("127.0.0.1:0", prober.Addressing{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { socket.Close() })
	at, err := socket.Endpoint()
	g.Expect(err).NotTo(HaveOccurred())
	_, key, err := store.Announce(t.Context(), at)
	g.Expect(err).NotTo(HaveOccurred())
	contact := wire.Contact{Name: name, Key: key.Public(), Seeds: wire.Seeds(at.String())}
	return &peer{prober.New(detector.DefaultConfig(), socket, store, false, log), config, contact}
}

func (p *peer) run(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := p.Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}

func (p *peer) ask(bound net.Addr, method, url string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	p.Handler(bound).ServeHTTP(reply, httptest.NewRequest(method, url, nil))
	return reply
}

func (p *peer) table() *httptest.ResponseRecorder {
	return p.ask(loopback, http.MethodGet, "http://localhost/v1/peers")
}

// peers reads the table as a router in another language would: by its keys.
func (p *peer) peers() ([]map[string]json.RawMessage, error) {
	var body struct{ Peers []map[string]json.RawMessage }
	err := json.Unmarshal(p.table().Body.Bytes(), &body)
	return body.Peers, err
}

func has(key, value string) OmegaMatcher { return HaveKeyWithValue(key, MatchJSON(value)) }

func TestTheTableFollowsAPeer(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	a, b := newPeer(t, "a"), newPeer(t, "b")
	a.config.Peers = []wire.Contact{a.contact, b.contact}
	b.config.Peers = a.config.Peers
	b.SetBackend(membership.Backend{State: membership.BackendReady, Models: []string{"<b>"}})
	g.Expect(a.table()).To(HaveHTTPStatus(http.StatusServiceUnavailable))

	a.run(t)
	g.Eventually(a.table).Should(And(HaveHTTPStatus(http.StatusOK), HaveHTTPHeaderWithValue("Content-Type", "application/json")))
	unfound, err := a.peers()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Marshal(unfound)).To(MatchJSON(`[{"name": "b", "epoch": 0, "outside": true, "backend": {"state": "Unknown"},
		"state": "ACTIVE", "ready": false, "view": "passive", "confidence": 0, "witnesses": 0}]`))

	stop := b.run(t)
	g.Eventually(a.peers).Should(ConsistOf(And(
		has("name", `"b"`), has("state", `"ACTIVE"`), has("ready", "true"), has("view", `"active"`), has("confidence", "0.85"),
		has("witnesses", "1"), has("endpoint", `"`+string(b.contact.Seeds)+`"`), has("address", `"127.0.0.1"`),
		has("backend", `{"state": "Ready", "models": ["<b>"], "summary": "<b>"}`), has("directStatus", `"REACHABLE"`),
		HaveKey("lossPercent"), HaveKey("foundBy"), Not(has("epoch", "0")),
		HaveKeyWithValue("roundTripSeconds", Not(MatchJSON("0"))), HaveKeyWithValue("timeToSuspectSeconds", Not(MatchJSON("0"))),
	)))
	g.Expect(a.table().Body.String()).To(MatchRegexp(`^\{"self":\{"name":"a","epoch":\d+,"endpoint":"%s",`, a.contact.Seeds))

	stop()
	g.Eventually(a.peers).Should(ConsistOf(And(
		has("state", `"SUSPECT"`), has("ready", "false"), has("confidence", "0"), has("timeToSuspectSeconds", "0"))))
}

func TestOnLoopbackForeignHostsAreRefused(t *testing.T) {
	g, p := NewWithT(t), newPeer(t, "a")
	p.run(t)
	g.Eventually(p.table, time.Minute).Should(HaveHTTPBody(ContainSubstring(`"peers":[]`)))
	for host, status := range map[string]int{
		"localhost:7948": 200, "LOCALHOST": 200, "127.0.0.1:7948": 200, "[::1]:7948": 200,
		"example.test": 421, "localhost.example.test": 421, "127.0.0.1.example.test:7948": 421, "192.168.1.2": 421,
	} {
		for _, path := range []string{"/v1/peers", "/metrics"} {
			g.Expect(p.ask(loopback, http.MethodGet, "http://"+host+path)).To(HaveHTTPStatus(status), host)
			g.Expect(p.ask(&net.TCPAddr{IP: net.IPv6zero}, http.MethodGet, "http://"+host+path)).To(HaveHTTPStatus(200), host)
		}
	}
	g.Expect(p.ask(loopback, http.MethodPost, "http://localhost/v1/peers")).To(HaveHTTPStatus(http.StatusMethodNotAllowed))
}

func TestWhichAddressIsAnnounced(t *testing.T) {
	g := NewWithT(t)
	a := prober.Addressing{Find: func() (netip.Addr, error) { return netip.MustParseAddr("10.0.0.1"), nil }}
	endpoint := func(local string) (string, error) {
		at, err := a.Endpoint(netip.MustParseAddrPort(local))
		return at.String(), err
	}
	g.Expect(endpoint("[::]:7")).To(Equal("10.0.0.1:7"))
	g.Expect(endpoint("10.0.0.2:7")).To(Equal("10.0.0.2:7"))
	a.Set = netip.MustParseAddr("10.0.0.3")
	g.Expect(endpoint("10.0.0.2:7")).To(Equal("10.0.0.3:7"))
	a.Set = netip.MustParseAddr("224.0.0.1")
	_, err := endpoint("10.0.0.2:7")
	g.Expect(err).To(MatchError(prober.ErrNoAddress))
}
