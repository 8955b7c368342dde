package apiconfig

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// resendInterval and maxCopies cover an election of k3s's etcd, which takes 5 to 10 s.
	resendInterval = 2 * time.Second
	maxCopies      = 5
	// slowWrite is the latency from which the server counts as slow, and a late response as normal.
	slowWrite = resendInterval / 2
)

// resendingTransport repeats the updates and patches that a failed server has lost. Each that peerwatch makes is guarded by a
// resourceVersion or is idempotent. etcd drops the writes that it has forwarded to a dead leader, and answers them only when they time out.
type resendingTransport struct {
	next http.RoundTripper
	// slow is true if the last answered write took slowWrite or longer. No copies are sent then, because they would add to the load.
	slow atomic.Bool
}

func newResendingTransport(next http.RoundTripper) http.RoundTripper {
	return &resendingTransport{next: next}
}

func (t *resendingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPut && request.Method != http.MethodPatch || request.GetBody == nil {
		return t.next.RoundTrip(request)
	}
	request.Body.Close()
	copyCount := maxCopies
	if t.slow.Load() {
		copyCount = 1
	}
	ctx, cancel := context.WithCancel(request.Context())
	response, err := runStaggered(ctx, resendInterval, copyCount,
		func(ctx context.Context) (*http.Response, error) {
			response, err := t.sendCopy(ctx, request)
			if errors.Is(err, syscall.ETIMEDOUT) || errors.Is(err, syscall.EHOSTUNREACH) { // its server is dead, and the next connection can reach another
				return t.sendCopy(ctx, request)
			}
			return response, err
		},
		func(response *http.Response) { response.Body.Close() })
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

func (t *resendingTransport) sendCopy(ctx context.Context, original *http.Request) (_ *http.Response, err error) {
	request, sentAt := original.Clone(ctx), time.Now()
	if request.Body, err = original.GetBody(); err != nil {
		return nil, err
	}
	response, err := t.next.RoundTrip(request)
	if err == nil {
		t.slow.Store(time.Since(sentAt) >= slowWrite)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (t *resendingTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancelOnClose) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
