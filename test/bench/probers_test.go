package bench

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/test/proberpool"
)

// onLoopback runs the whole prober on a UDP socket. A crash leaves the socket open, so that not even ICMP tells of it.
func onLoopback(ctx context.Context, m *member) {
	socket := must(prober.Listen("127.0.0.1:0", prober.Addressing{}))
	p := prober.New(detector.DefaultConfig(), socket, m.store, false, quiet)
	p.SetBackend(membership.Backend{State: membership.BackendNone})
	go func() { check(p.Run(ctx)) }()
	m.release = func() { socket.Close() }
	handler := p.Handler(&net.TCPAddr{})
	m.table = func() []byte {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/v1/peers", nil))
		return reply.Body.Bytes()
	}
}

// newPoolRunner runs probers with default settings in one proberpool.Pool.
func newPoolRunner(t *testing.T) runner {
	pool := proberpool.Start(t.Context())
	var count atomic.Uint32
	return func(ctx context.Context, m *member) {
		index := count.Add(1)
		endpoint := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 1, byte(index >> 8), byte(index)}), 7947)
		go func() {
			_ = pool.Add(ctx, proberpool.Prober{Config: detector.DefaultConfig(), Store: m.store, Endpoint: endpoint}) // it fails only if the prober is crashed first
		}()
	}
}

// store notes when a prober set about writing its latest failure report of each target.
type store struct {
	prober.Store
	mu                sync.Mutex
	failureReportedAt map[membership.Name]time.Time
}

func newStore(api prober.Store) *store {
	return &store{Store: api, failureReportedAt: map[membership.Name]time.Time{}}
}

func (s *store) Write(ctx context.Context, w detector.Write) error {
	if r := w.Report; r != nil && w.ChainDepth == 0 {
		s.mu.Lock()
		if !r.Status.Against() {
			delete(s.failureReportedAt, r.Target.Name)
		} else if s.failureReportedAt[r.Target.Name].IsZero() {
			s.failureReportedAt[r.Target.Name] = time.Now()
		}
		s.mu.Unlock()
	}
	return s.Store.Write(ctx, w)
}

// decidingReport is when the failure report that made a majority of a victim's five witnesses left its prober.
func (f *fleet) decidingReport(victim string) time.Time {
	var sent []time.Time
	for _, m := range f.live {
		m.store.mu.Lock()
		if at, ok := m.store.failureReportedAt[membership.Name(victim)]; ok {
			sent = append(sent, at)
		}
		m.store.mu.Unlock()
	}
	slices.SortFunc(sent, time.Time.Compare)
	return sent[min(3, len(sent))-1]
}
