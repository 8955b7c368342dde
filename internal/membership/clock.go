package membership

import "time"

const (
	// MaxAhead is how far past its signer's known clock a claim may be stamped.
	MaxAhead = 30 * time.Second
	// sameOffset is how closely two strays must agree to re-anchor a clock.
	sameOffset = 5 * time.Second
	// drift is how many reader's ticks it takes for a slow signer to lose one.
	drift = 1000
)

// Clock follows one signer's clock within one epoch, so that the age of its
// claims can be told without comparing two wall clocks.
type Clock struct {
	anchor, outlier reading
}

type reading struct {
	stamp Stamp
	at    time.Time
}

// lead is how far a stamp is ahead of what this reading predicts for now.
func (r reading) lead(now time.Time, stamp Stamp) time.Duration {
	const century = 100 * 365 * 24 * 3600e6 // keeps a wild stamp from overflowing
	elapsed := now.Sub(r.at)
	micros := max(-century, min(century, float64(stamp)-float64(r.stamp)))
	return time.Duration(micros)*time.Microsecond - (elapsed - elapsed/drift)
}

// Age is how much longer a claim was under way than its signer's quickest.
func (c *Clock) Age(now time.Time, stamp Stamp) time.Duration {
	return max(-c.anchor.lead(now, stamp), 0)
}

// Check refuses a stamp from the future or older than maxAge, and learns nothing from it.
func (c *Clock) Check(now time.Time, stamp Stamp, maxAge time.Duration) *Rejection {
	if c.anchor.at.IsZero() {
		return nil
	}
	switch lead := c.anchor.lead(now, stamp); {
	case lead > MaxAhead+2*now.Sub(c.anchor.at)/drift: // lead assumes a slow signer, and this one may be fast
		return Reject(ClockAhead, "reportedAt: more than %s ahead of its signer's clock", MaxAhead)
	case -lead > maxAge:
		return Reject(Stale, "reportedAt: more than %s old by its signer's clock", maxAge)
	}
	return nil
}

// Observe is Check for a stamp that came straight from its signer. A second
// stray with the offset of the first shows that the clock moved, and is followed.
func (c *Clock) Observe(now time.Time, stamp Stamp, maxAge time.Duration) *Rejection {
	seen := reading{stamp, now}
	r := c.Check(now, stamp, maxAge)
	switch {
	case r == nil:
		// Delay only makes a stamp look older, so the earliest-looking one is best.
		if c.anchor.at.IsZero() || c.anchor.lead(now, stamp) > 0 {
			c.anchor = seen
		}
	case !c.outlier.at.IsZero() && stamp > c.outlier.stamp && c.outlier.lead(now, stamp).Abs() <= sameOffset:
		c.anchor = seen
	default:
		c.outlier = seen
		return r
	}
	c.outlier = reading{}
	return nil
}
