// Package flowcontrol keeps the evaluator correct and quick when the API server is the bottleneck. It estimates
// the write delay, which extends timeouts, and detects overload, in which the write budget shrinks.
package flowcontrol

import "time"

const (
	// overloadThreshold is how many suspects, or how many probers with late writes, start overload mode.
	overloadThreshold = 16
	// lateThreshold is the latency from which a write counts as late.
	lateThreshold = 2 * time.Second
	// overloadTail is how long overload mode outlasts its cause, so that the last taints are written first.
	overloadTail = 3 * time.Second
)

// Load is one measurement of the whole cluster. The zero value is empty.
type Load struct {
	// SuspectCount is how many peers have failure reports and no stored result yet.
	SuspectCount int

	peerCount, reportingCount, lateCount int
	largestDelay, secondLargestDelay     time.Duration
}

// AddPeer counts one peer's writes.
func (l *Load) AddPeer(now time.Time, tracker *DelayTracker, reporting bool) {
	delay := tracker.increases.get(now)
	l.secondLargestDelay = max(l.secondLargestDelay, min(l.largestDelay, delay))
	l.largestDelay = max(l.largestDelay, delay)
	l.peerCount++
	if reporting {
		l.reportingCount++
	}
	if reporting && tracker.latency >= lateThreshold {
		l.lateCount++
	}
}

// Controller holds the write delay and the overload mode.
type Controller struct {
	budget *Budget

	writeDelay     time.Duration
	inheritedDelay slidingMaximum

	overloaded                bool
	overloadedAt, saturatedAt time.Time
}

// NewController returns a Controller that sets the rate of budget.
func NewController(budget *Budget) Controller { return Controller{budget: budget} }

// InheritDelay takes the write delay that the previous leader stored.
func (c *Controller) InheritDelay(now time.Time, delay time.Duration) {
	c.inheritedDelay.add(now, delay)
}

// Update takes the evaluator's time, and the actual time, on which the budget runs.
func (c *Controller) Update(now, actual time.Time, load Load) {
	// The largest delay is ignored, so that one Byzantine node cannot extend a timeout.
	c.writeDelay = max(load.secondLargestDelay, c.inheritedDelay.get(now))
	saturated := load.lateCount >= max(overloadThreshold, load.reportingCount/2)
	if saturated {
		c.saturatedAt = now
	}
	if saturated || load.SuspectCount >= overloadThreshold {
		c.overloadedAt = now
	}
	c.overloaded = now.Sub(c.overloadedAt) < overloadTail
	c.budget.setMode(actual, c.overloaded, load.peerCount)
}

// WriteDelay returns how late the API server has stored writes in the last minute.
func (c *Controller) WriteDelay() time.Duration { return c.writeDelay }

// IsOverloaded reports whether writes that decide nothing must wait.
func (c *Controller) IsOverloaded() bool { return c.overloaded }

// WasSaturatedWithin reports whether most writes were late in the last period. The API server may then be refusing others.
func (c *Controller) WasSaturatedWithin(now time.Time, period time.Duration) bool {
	return now.Sub(c.saturatedAt) < period
}
