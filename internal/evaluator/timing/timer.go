package timing

import "time"

// ConditionTimer measures for how long a condition has been true without interruption. The zero value is inactive.
type ConditionTimer struct{ since time.Time }

// Update starts the timer when the condition becomes true, and resets it when the condition is false.
func (t *ConditionTimer) Update(now time.Time, condition bool) {
	switch {
	case !condition:
		t.Reset()
	case !t.IsActive():
		t.since = now
	}
}

// Reset makes the timer inactive.
func (t *ConditionTimer) Reset() { t.since = time.Time{} }

// IsActive reports whether the condition was true at the last Update.
func (t ConditionTimer) IsActive() bool { return !t.since.IsZero() }

// Since returns when the condition became true, or the zero Time if the timer is inactive.
func (t ConditionTimer) Since() time.Time { return t.since }

// HasElapsed reports whether the condition has been true for at least duration.
func (t ConditionTimer) HasElapsed(now time.Time, duration time.Duration) bool {
	return t.IsActive() && now.Sub(t.since) >= duration
}
