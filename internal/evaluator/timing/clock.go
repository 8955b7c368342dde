// Package timing holds the evaluator's clock and timers. It reads no system clock: the caller passes the actual time.
package timing

import "time"

// ContactInterval is how often the caller must confirm that the API server answers.
const ContactInterval = time.Second

// ContactTimeout is how long the caller waits for each of those answers.
const ContactTimeout = 2 * ContactInterval

// maxContactGap is the longest gap between two contacts that does not pause the clock.
const maxContactGap = 5 * ContactInterval / 2

// PausableClock stops while the API server cannot be observed. Every timer of the
// evaluator runs on it, so an outage counts toward no timeout and ages no report.
type PausableClock struct {
	// now is the actual time minus pausedFor, or later while the clock waits for that difference to catch up.
	now       time.Time
	pausedFor time.Duration
	// lastContactAt and resumedAt are actual times.
	lastContactAt, resumedAt time.Time
	watchesLost              bool
}

// NewPausableClock returns a running clock.
func NewPausableClock(actual time.Time) PausableClock {
	return PausableClock{now: actual, lastContactAt: actual, resumedAt: actual}
}

// IsPaused reports whether a watch is closed, or the API server has not answered for maxContactGap.
func (c *PausableClock) IsPaused(actual time.Time) bool {
	return c.watchesLost || actual.Sub(c.lastContactAt) > maxContactGap
}

// Read returns the clock's time without changing it.
func (c *PausableClock) Read(actual time.Time) time.Time {
	if observed := actual.Add(-c.pausedFor); !c.IsPaused(actual) && observed.After(c.now) {
		return observed
	}
	return c.now
}

// Advance returns the clock's time for one event. While the clock runs, events at different actual times get different times.
func (c *PausableClock) Advance(actual time.Time) time.Time {
	if !c.IsPaused(actual) && actual.Add(-c.pausedFor).Before(c.now) {
		c.now = c.now.Add(time.Nanosecond) // now ran ahead before the outage was detected
	}
	c.now = c.Read(actual)
	return c.now
}

// GetActualTime returns when the clock will show observed, unless it pauses first.
func (c *PausableClock) GetActualTime(observed time.Time) time.Time { return observed.Add(c.pausedFor) }

// GetUptime returns the actual time since the clock was created or last resumed.
func (c *PausableClock) GetUptime(actual time.Time) time.Duration { return actual.Sub(c.resumedAt) }

// LoseWatches pauses the clock until RecordContact is called with watchesOpen.
func (c *PausableClock) LoseWatches() { c.watchesLost = true }

// RecordContact records that the API server answered, and reports whether that ended a pause.
// watchesOpen is true if the caller has also confirmed that every watch is open.
func (c *PausableClock) RecordContact(actual time.Time, watchesOpen bool) (resumed bool) {
	if c.watchesLost && !watchesOpen {
		return false
	}
	resumed = c.IsPaused(actual)
	if resumed {
		c.pausedFor += actual.Sub(c.lastContactAt)
		c.resumedAt = actual
	}
	c.watchesLost = false
	c.lastContactAt = actual
	return resumed
}
