package detector

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// Config holds the timings and thresholds of probing.
type Config struct {
	// A round starts every Interval, give or take Jitter, and makes up to
	// Attempts challenges, AttemptGap apart.
	Interval, Jitter time.Duration
	Attempts         int
	AttemptGap       time.Duration
	// EarlyRetry starts the round after a failed one at once.
	EarlyRetry bool
	// Relays is how many neighbours are asked to try a silent target.
	Relays int
	// PadEvery is how many rounds pass between full-size ones. Zero sends none.
	PadEvery int

	// A link is DEGRADED from DegradedLoss percent of attempts lost over
	// LossWindow rounds until ClearLoss, or while it is slower than SlowRTT.
	LossWindow              int
	DegradedLoss, ClearLoss int
	SlowRTT                 time.Duration

	// MaxExtraRounds is how many extra failed rounds a target can earn by coming
	// back from short silences. That allowance halves every ExtraRoundsHalfLife.
	MaxExtraRounds      int
	ExtraRoundsHalfLife time.Duration

	// ConnectInterval is the time between new TCP connections to a target that answers. Zero makes none after the first that works.
	ConnectInterval time.Duration

	// Gossip swaps reports with neighbours.
	Gossip bool
	// ActiveView is how many peers are probed all the time where no controller
	// says which. One leaves that view below LeaveConfidence.
	ActiveView      int
	LeaveConfidence float64
	// PassiveView is how many more are known from gossip, each for PassiveTTL after it was last spoken of.
	PassiveView int
	PassiveTTL  time.Duration

	// Refresh is the time between writes while nothing changes.
	Refresh time.Duration
	// Rate is how many packets a second one source may send at first. The burst is twice that.
	Rate int

	Hysteresis membership.Hysteresis
	Scoring    membership.Scoring
}

// DefaultConfig returns the standard timings.
func DefaultConfig() Config {
	return Config{
		Interval: 600 * time.Millisecond, Jitter: 60 * time.Millisecond,
		Attempts: 5, AttemptGap: 75 * time.Millisecond, EarlyRetry: true,
		Relays: 3, PadEvery: 5,
		LossWindow: 40, DegradedLoss: 20, ClearLoss: 10, SlowRTT: 250 * time.Millisecond,
		MaxExtraRounds: 18, ExtraRoundsHalfLife: 30 * time.Minute,
		ConnectInterval: 4 * time.Second,
		Gossip:          true, ActiveView: 5, LeaveConfidence: 0.30, PassiveView: 30, PassiveTTL: 5 * time.Minute,
		Refresh: 10 * time.Second, Rate: 100,
		Hysteresis: membership.DefaultHysteresis(), Scoring: membership.DefaultScoring(),
	}
}

// RoundLength is how long a round takes to fail.
func (c *Config) RoundLength() time.Duration { return time.Duration(c.Attempts) * c.AttemptGap }

// getMaxPacketGap is the longest that a working neighbour goes unheard.
func (c *Config) getMaxPacketGap() time.Duration { return c.Interval + c.Jitter + c.RoundLength() }

// getFailureWindow is the longest silence that does not yet make a failure report.
func (c *Config) getFailureWindow(adaptiveThreshold int) time.Duration {
	rounds := time.Duration(c.Hysteresis.Demote + adaptiveThreshold)
	if c.EarlyRetry {
		return c.Interval + rounds*c.RoundLength()
	}
	return rounds*c.Interval + c.RoundLength()
}
