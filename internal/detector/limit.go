package detector

import (
	"time"

	"golang.org/x/time/rate"
)

// The packet budget rises slowly while the prober keeps up, and falls fast when it does not.
const (
	lowBacklog, lowBacklogPeriod, increaseStep   = 10, 30 * time.Second, 10
	highBacklog, highBacklogPeriod, decreaseStep = 100, 5 * time.Second, -20
)

// adaptiveLimit stays between half and twice its base.
type adaptiveLimit struct {
	base, rate int
	// step is what the backlog has called for without a break since since.
	step  int
	since time.Time
}

func (a *adaptiveLimit) observe(now time.Time, backlog int) (changed bool) {
	step, wait := 0, time.Duration(0)
	switch {
	case backlog < lowBacklog:
		step, wait = increaseStep, lowBacklogPeriod
	case backlog > highBacklog:
		step, wait = decreaseStep, highBacklogPeriod
	}
	if step != a.step {
		a.step, a.since = step, now
	}
	if now.Sub(a.since) < wait {
		return false
	}
	before := a.rate
	a.rate, a.since = min(max(a.rate+step, a.base/2), 2*a.base), now
	return a.rate != before
}

// Backlog tells the detector how many packets are waiting for it.
func (d *Detector) Backlog(now time.Time, waiting int) {
	ns := &d.neighbours
	if !ns.limit.observe(now, waiting) {
		return
	}
	ns.unknownSourceBudget.SetLimitAt(now, rate.Limit(ns.limit.rate))
	for _, n := range ns.list {
		n.budget.SetLimitAt(now, rate.Limit(ns.limit.rate))
	}
}

// Rate is how many packets a second each source may send now.
func (d *Detector) Rate() int { return d.neighbours.limit.rate }
