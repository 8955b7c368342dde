package settings

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/detector"
)

// BindDetector adds the prober's flags, with c's values as their defaults.
func BindDetector(fs *pflag.FlagSet, c *detector.Config) {
	bindShared(fs, &c.Hysteresis, &c.Scoring)
	bindIntervals(fs, &c.Interval, &c.Refresh)
	fs.DurationVar(&c.Jitter, "round-jitter", c.Jitter, "how far each interval varies, either way")
	fs.IntVar(&c.Attempts, "attempts", c.Attempts, "most challenges in one round")
	fs.DurationVar(&c.AttemptGap, "attempt-gap", c.AttemptGap, "time between the challenges of a round")
	fs.BoolVar(&c.EarlyRetry, "early-retry", c.EarlyRetry, "start the round after a failed one at once")
	fs.IntVar(&c.Relays, "relays", c.Relays, "neighbours asked to try a silent target")
	fs.IntVar(&c.PadEvery, "pad-every", c.PadEvery, "rounds between full-size challenges; 0 sends none")
	fs.IntVar(&c.LossWindow, "loss-window", c.LossWindow, "rounds over which loss is measured")
	fs.IntVar(&c.DegradedLoss, "degraded-loss", c.DegradedLoss, "percentage of attempts lost that makes a link DEGRADED")
	fs.IntVar(&c.ClearLoss, "clear-loss", c.ClearLoss, "percentage at which it is sound again")
	fs.DurationVar(&c.SlowRTT, "slow-rtt", c.SlowRTT, "smoothed round trip that makes a link DEGRADED")
	fs.IntVar(&c.MaxExtraRounds, "max-patience", c.MaxExtraRounds, "extra failed rounds that a target can earn by coming back from short silences")
	fs.DurationVar(&c.ExtraRoundsHalfLife, "patience-half-life", c.ExtraRoundsHalfLife, "time in which a target's extra failed rounds halve")
	fs.DurationVar(&c.ConnectInterval, "connect-interval", c.ConnectInterval, "time between the checks of new connections and of a ClusterIP; 0s turns them and the DNS check off")
	fs.BoolVar(&c.Gossip, "gossip", c.Gossip, "swap signed reports with neighbours")
	fs.IntVar(&c.ActiveView, "active-view", c.ActiveView, "peers probed all the time where no controller says which")
	fs.Float64Var(&c.LeaveConfidence, "leave-confidence", c.LeaveConfidence, "confidence below which a peer leaves the active view")
	fs.IntVar(&c.PassiveView, "passive-view", c.PassiveView, "further peers known from gossip")
	fs.DurationVar(&c.PassiveTTL, "passive-ttl", c.PassiveTTL, "how long a passive peer is kept after it was last spoken of")
	fs.IntVar(&c.Rate, "packet-rate", c.Rate, "packets a second allowed from one source at first; it adapts from half to twice this")
}

// CheckDetector names every flag that makes no sense.
func CheckDetector(c detector.Config) error {
	var p problems
	p.checkShared(c.Hysteresis, c.Scoring)
	p.within("attempts", c.Attempts, 2, 20)
	p.require(c.AttemptGap >= 10*time.Millisecond, "attempt-gap", "be at least 10ms")
	p.require(c.Jitter >= 0, "round-jitter", "not be negative")
	p.require(c.Interval >= max(c.Jitter, 2*c.AttemptGap), "round-interval", "be at least --round-jitter and twice --attempt-gap")
	p.within("relays", c.Relays, 0, 8)
	p.within("pad-every", c.PadEvery, 0, 1000)
	p.within("loss-window", c.LossWindow, 1, 1000)
	p.within("degraded-loss", c.DegradedLoss, 1, 100)
	p.require(0 <= c.ClearLoss && c.ClearLoss < c.DegradedLoss, "clear-loss", "be from 0 to below --degraded-loss")
	p.positive("slow-rtt", c.SlowRTT)
	p.within("max-patience", c.MaxExtraRounds, 0, 1000)
	p.positive("patience-half-life", c.ExtraRoundsHalfLife)
	p.require(c.ConnectInterval == 0 || c.ConnectInterval >= time.Second, "connect-interval", "be 0s or at least 1s")
	p.within("active-view", c.ActiveView, 1, 16)
	p.require(0 < c.LeaveConfidence && c.LeaveConfidence < c.Scoring.Direct, "leave-confidence", "be above 0 and below --direct-confidence")
	p.within("passive-view", c.PassiveView, 1, 256)
	p.require(c.PassiveTTL >= c.Scoring.Overdue, "passive-ttl", "be at least --report-overdue")
	p.require(c.Refresh >= c.Interval, "refresh-interval", "be at least --round-interval")
	p.require(c.Refresh < c.Scoring.Overdue, "refresh-interval", "be shorter than --report-overdue")
	// Both kinds of round may retry together, at the lowest that the rate adapts to.
	p.require(time.Duration(c.Rate)*c.AttemptGap >= 4*time.Second, "packet-rate", "allow four packets per --attempt-gap")
	return p.err()
}
