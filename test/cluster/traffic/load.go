// Package traffic sends requests through the Services of a test cluster, and records which fail.
package traffic

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// requestTimeout is long enough that only a lost packet fails a request, also on a busy machine.
	requestTimeout = 3 * time.Second
	// maxDuration ends a Load that was never stopped.
	maxDuration = 15 * time.Minute
)

// Target says where requests go. Each request makes a new connection or socket.
type Target struct {
	// Dial connects from one of the cluster's hosts.
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Network string
	// Resolve returns the address of the next request.
	Resolve func(context.Context) (string, error)
}

// Request is the result of one request.
type Request struct {
	StartedAt time.Time
	Failed    bool
}

// Load is a constant rate of requests.
type Load struct {
	cancel   context.CancelFunc
	running  sync.WaitGroup
	mu       sync.Mutex
	requests []Request
}

// Start sends requests until Stop, whether or not earlier ones have ended.
func Start(target Target, perSecond int) *Load {
	ctx, cancel := context.WithTimeout(context.Background(), maxDuration)
	l := &Load{cancel: cancel}
	l.running.Go(func() {
		ticker := time.NewTicker(time.Second / time.Duration(perSecond))
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				l.running.Go(func() { l.record(time.Now(), target.Send()) })
			}
		}
	})
	return l
}

func (l *Load) record(startedAt time.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, Request{startedAt, err != nil})
}

// Stop waits for the requests in flight, and returns all requests in the order in which they started.
func (l *Load) Stop() []Request {
	l.cancel()
	l.running.Wait()
	slices.SortFunc(l.requests, func(a, b Request) int { return a.StartedAt.Compare(b.StartedAt) })
	return l.requests
}

// GetFailureTimes returns when each failed request started, relative to origin.
func GetFailureTimes(requests []Request, origin time.Time) (times []time.Duration) {
	for _, request := range requests {
		if request.Failed {
			times = append(times, request.StartedAt.Sub(origin))
		}
	}
	return times
}

// Send makes one request to a responder.
func (t Target) Send() error {
	deadline := time.Now().Add(requestTimeout)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	address, err := t.Resolve(ctx)
	if err != nil {
		return err
	}
	conn, err := t.Dial(ctx, t.Network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	// If either call fails, so does the read.
	_ = conn.SetDeadline(deadline)
	if t.Network == "udp" {
		_, _ = conn.Write([]byte{'?'})
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}
