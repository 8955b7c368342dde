package apiconfig

import (
	"net/http"
	"sync/atomic"
	"time"
)

// Clock follows the API server's clock, so that ages can be told on machines whose own are wrong.
type Clock struct{ ahead atomic.Int64 }

// Now is the API server's time, once it has answered a request.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// Lead is how far a stamp of this moment is ahead of the API server's clock, or zero if that is too little to tell.
func (c *Clock) Lead(stamp time.Time) time.Duration { return beyondNoise(stamp.Sub(c.Now())) }

// The Date header drops the fraction, so a small difference is no evidence of one.
func beyondNoise(d time.Duration) time.Duration {
	if d.Abs() < 2*time.Second {
		return 0
	}
	return d
}

// Read is for rest.Config.Wrap. It sets the clock by each response.
func (c *Clock) Read(next http.RoundTripper) http.RoundTripper { return clockReader{next, c} }

type clockReader struct {
	next  http.RoundTripper
	clock *Clock
}

func (r clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		r.clock.ahead.Store(int64(beyondNoise(time.Until(date.Add(time.Second / 2)))))
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (r clockReader) WrappedRoundTripper() http.RoundTripper { return r.next }
