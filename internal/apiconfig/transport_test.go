package apiconfig

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// fakeServer answers each request with its body, after the latency that getLatency returns for its index. It fails one with a negative latency.
type fakeServer struct {
	getLatency   func(index int64) time.Duration
	requestCount atomic.Int64
}

func (s *fakeServer) RoundTrip(request *http.Request) (*http.Response, error) {
	latency := s.getLatency(s.requestCount.Add(1) - 1)
	if latency < 0 {
		return nil, &net.OpError{Op: "read", Err: syscall.ETIMEDOUT}
	}
	select {
	case <-time.After(latency):
		return &http.Response{StatusCode: http.StatusOK, Body: request.Body}, nil
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}

func sendWrite(t *testing.T, transport http.RoundTripper, method string) (time.Duration, error) {
	startedAt := time.Now()
	request, _ := http.NewRequestWithContext(t.Context(), method, "https://api.invalid", strings.NewReader("body"))
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	NewWithT(t).Expect(io.ReadAll(response.Body)).To(BeEquivalentTo("body"))
	return time.Since(startedAt), nil
}

func TestAWriteThatIsLostInAnElectionIsSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		electedAt := time.Now().Add(5500 * time.Millisecond)
		server := &fakeServer{getLatency: func(int64) time.Duration {
			if time.Now().Before(electedAt) {
				return 15 * time.Second
			}
			return 0
		}}
		NewWithT(t).Expect(sendWrite(t, newResendingTransport(server), http.MethodPatch)).To(Equal(3 * resendInterval))
	})
}

func TestASlowServerGetsCopiesOfOnlyTheFirstWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const latency, writeCount = 11 * time.Second, 10
		g, server := NewWithT(t), &fakeServer{getLatency: func(int64) time.Duration { return latency }}
		transport := newResendingTransport(server)
		for range writeCount {
			g.Expect(sendWrite(t, transport, http.MethodPut)).To(Equal(latency))
		}
		g.Expect(server.requestCount.Load()).To(BeEquivalentTo(writeCount - 1 + maxCopies))
	})
}

func TestOnlyAnUpdateIsRepeatedAfterItsConnectionDies(t *testing.T) {
	for method, expected := range map[string]OmegaMatcher{http.MethodPut: Succeed(), http.MethodPost: MatchError(syscall.ETIMEDOUT)} {
		synctest.Test(t, func(t *testing.T) {
			_, err := sendWrite(t, newResendingTransport(&fakeServer{getLatency: func(index int64) time.Duration { return time.Duration(index - 1) }}), method)
			NewWithT(t).Expect(err).To(expected)
		})
	}
}

func TestADialPassesOverDeadServers(t *testing.T) {
	for deadCount, expectedTime := range map[int64]time.Duration{0: 0, 3: 3 * dialStagger, maxDialAttempts: dialTimeout} {
		synctest.Test(t, func(t *testing.T) {
			g, startedAt := NewWithT(t), time.Now()
			var attemptCount atomic.Int64
			_, err := dialStaggered(func(ctx context.Context, _, _ string) (net.Conn, error) {
				if attemptCount.Add(1) <= deadCount {
					<-ctx.Done()
					return nil, ctx.Err()
				}
				conn, _ := net.Pipe()
				return conn, nil
			})(t.Context(), "tcp", "10.43.0.1:443")
			g.Expect(err != nil).To(Equal(deadCount == maxDialAttempts))
			g.Expect(time.Since(startedAt)).To(Equal(expectedTime))
			g.Expect(attemptCount.Load()).To(Equal(min(deadCount+1, maxDialAttempts)))
		})
	}
}
