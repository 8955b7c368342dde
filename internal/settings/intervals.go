package settings

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/evaluator"
)

// ProberIntervals is how often the probers probe and write. The manager is told, so that it can refuse waits that they could not meet.
type ProberIntervals struct{ round, refresh time.Duration }

// Bind adds the flags, with the prober's defaults.
func (p *ProberIntervals) Bind(fs *pflag.FlagSet) {
	c := detector.DefaultConfig()
	*p = ProberIntervals{c.Interval, c.Refresh}
	bindIntervals(fs, &p.round, &p.refresh)
}

func bindIntervals(fs *pflag.FlagSet, round, refresh *time.Duration) {
	fs.DurationVar(round, "round-interval", *round, "time between a prober's rounds of challenges to one target")
	fs.DurationVar(refresh, "refresh-interval", *refresh, "time between a prober's API writes while nothing changes")
}

// Check names each of the evaluator's waits that is too short for this pace.
func (p ProberIntervals) Check(c evaluator.Config) error {
	var wrong problems
	wrong.positive("round-interval", p.round)
	wrong.positive("refresh-interval", p.refresh)
	wrong.require(c.Settle >= 3*p.round, "settle", "be at least three times --round-interval")
	wrong.require(c.ReportTimeout > 3*p.refresh, "absent-after", "be over three times --refresh-interval")
	return wrong.err()
}
