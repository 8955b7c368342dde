package verification

import "time"

// Reporter tracks whether a peer's prober writes to the API server. A prober stops reporting
// when it misses a verification or exceeds the report timeout, and reports again with its next write.
type Reporter struct {
	reporting   bool
	lastWriteAt time.Time
	// acceptedAt is when the prober could first read that it may write under its epoch. It is zero before that.
	acceptedAt time.Time
}

// NewReporter measures silence from now.
func NewReporter(now time.Time, reporting bool) Reporter {
	return Reporter{reporting: reporting, lastWriteAt: now}
}

// IsReporting reports whether the prober's own reports count as votes.
func (r *Reporter) IsReporting() bool { return r.reporting }

// LastWriteAt returns when the prober's latest write was received.
func (r *Reporter) LastWriteAt() time.Time { return r.lastWriteAt }

// HasExceeded reports whether the prober has been allowed to write for timeout and has not.
func (r *Reporter) HasExceeded(now time.Time, timeout time.Duration) bool {
	return !r.acceptedAt.IsZero() && now.Sub(getLater(r.lastWriteAt, r.acceptedAt)) >= timeout
}

// RecordWrite handles any verified write that the prober made itself.
func (r *Reporter) RecordWrite(now time.Time) {
	r.lastWriteAt = now
	r.reporting = true
}

// RecordAcceptance starts the report timeout, unless it already runs.
func (r *Reporter) RecordAcceptance(now time.Time) {
	if r.acceptedAt.IsZero() {
		r.acceptedAt = now
	}
}

// AwaitAcceptance suspends the report timeout for a new epoch.
func (r *Reporter) AwaitAcceptance() { r.acceptedAt = time.Time{} }

// ApplyTimeout marks the prober as not reporting if it HasExceeded timeout.
func (r *Reporter) ApplyTimeout(now time.Time, timeout time.Duration) {
	if r.HasExceeded(now, timeout) {
		r.reporting = false
	}
}

// Disable is for an external peer, which has no credentials to write with.
func (r *Reporter) Disable() { r.reporting = false }

func (r *Reporter) requireWriteAfter(start time.Time) {
	if !r.lastWriteAt.After(start) {
		r.reporting = false
	}
}
