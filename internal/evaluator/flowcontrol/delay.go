package flowcontrol

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

const (
	// delayWindow is how long a late write stays in the estimate.
	delayWindow = time.Minute
	// delayResolution and maxDelay bound the number of samples in the window.
	delayResolution, maxDelay = 10 * time.Millisecond, 30 * time.Second
	// clockOffsetRate is how many seconds it takes to attribute one second of constant latency to the prober's clock.
	clockOffsetRate = 100
)

// slidingMaximum is the largest delay of the last delayWindow.
type slidingMaximum struct {
	// samples is a monotonic deque: delays decrease and times increase along it.
	samples []delaySample
}

type delaySample struct {
	delay time.Duration
	at    time.Time
}

func (m *slidingMaximum) add(now time.Time, delay time.Duration) {
	delay = min(delay, maxDelay).Truncate(delayResolution)
	m.samples = slices.DeleteFunc(m.samples, func(s delaySample) bool { return s.delay <= delay || now.Sub(s.at) >= delayWindow })
	if delay > 0 {
		m.samples = append(m.samples, delaySample{delay, now})
	}
}

func (m *slidingMaximum) get(now time.Time) time.Duration {
	for _, sample := range m.samples {
		if now.Sub(sample.at) < delayWindow {
			return sample.delay
		}
	}
	return 0
}

// DelayTracker measures how late the API server stores one prober's writes. A busy API server
// stores some writes at once and others late, so one quick acknowledgement says little about the rest.
type DelayTracker struct {
	lastStamp      membership.Stamp
	lastReceivedAt time.Time
	// increases holds by how much each write took longer than the one before.
	increases slidingMaximum
	// latency is how much longer the last write took than the prober's quickest, minus clockOffset.
	latency time.Duration
	// clockOffset is the part of that time which is attributed to the prober's clock, which a suspend sets back.
	clockOffset time.Duration
}

// RecordWrite takes a write's signed time, and how much longer it took than the prober's quickest.
func (t *DelayTracker) RecordWrite(now time.Time, stamp membership.Stamp, age time.Duration) {
	if !t.lastReceivedAt.IsZero() {
		receivedInterval := now.Sub(t.lastReceivedAt)
		signedInterval := time.Duration(stamp-t.lastStamp) * time.Microsecond // an invalid stamp affects only this prober's samples
		t.increases.add(now, receivedInterval-signedInterval)
		t.clockOffset += receivedInterval / clockOffsetRate
	}
	t.clockOffset = min(t.clockOffset, age)
	t.latency = age - t.clockOffset
	t.lastStamp = stamp
	t.lastReceivedAt = now
}

// Interrupt keeps the next write from being compared with the last, because a clock has paused or restarted between them.
func (t *DelayTracker) Interrupt() { t.lastReceivedAt = time.Time{} }
