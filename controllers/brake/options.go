package brake

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

// Options configure a Brake.
type Options struct {
	// MaxNotActivePercent is the largest share of the counted peers that may be failing without engaging the brake.
	MaxNotActivePercent int
	// SettlingPeriod is how long irreversible actions wait after the brake lifts.
	SettlingPeriod time.Duration
}

// BindFlags registers the brake's flags and sets their defaults.
func (o *Options) BindFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.MaxNotActivePercent, "eviction-max-not-active-percent", 50, "Start no action on pods while more than this share of the peers is failing. A prober fault does not count.")
	flags.DurationVar(&o.SettlingPeriod, "eviction-settling-period", 30*time.Second, "How long eviction waits after that share is no longer exceeded.")
}

// Validate names the first flag whose value is wrong.
func (o Options) Validate() error {
	switch {
	case o.MaxNotActivePercent < 1 || o.MaxNotActivePercent > 100:
		return fmt.Errorf("--eviction-max-not-active-percent must be from 1 to 100, not %d", o.MaxNotActivePercent)
	case o.SettlingPeriod < 0:
		return fmt.Errorf("--eviction-settling-period must not be negative, but is %s", o.SettlingPeriod)
	}
	return nil
}
