package eviction

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

// Options are the limits on eviction.
type Options struct {
	Enabled bool
	// PerMinute and Burst limit evictions across the cluster.
	PerMinute int
	Burst     int
	// RetryInterval is the wait after a refused or failed eviction.
	RetryInterval time.Duration

	// ObserveOnly records an Event in place of each eviction. It has no flag
	// here, because the manager's one flag covers Nodes too.
	ObserveOnly bool
	// HostNetworkProbes is true if the probes do not cross the pod network.
	HostNetworkProbes bool
}

// BindFlags registers the --eviction-* flags and sets their defaults.
func (o *Options) BindFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.Enabled, "eviction-enabled", true, "Evict pods labelled peerwatch.io/evict=true from peers that stopped answering.")
	flags.IntVar(&o.PerMinute, "eviction-per-minute", 30, "Evictions per minute, across the cluster, once the burst is spent.")
	flags.IntVar(&o.Burst, "eviction-burst", 10, "Evictions that may happen at once.")
	flags.DurationVar(&o.RetryInterval, "eviction-retry-interval", 5*time.Second, "The wait after a refused or failed eviction.")
}

// Validate names the first flag whose value is wrong.
func (o Options) Validate() error {
	const shortestRetry = 100 * time.Millisecond
	switch {
	case o.PerMinute < 1:
		return fmt.Errorf("--eviction-per-minute must be at least 1, not %d", o.PerMinute)
	case o.Burst < 1:
		return fmt.Errorf("--eviction-burst must be at least 1, not %d", o.Burst)
	case o.RetryInterval < shortestRetry:
		return fmt.Errorf("--eviction-retry-interval must be at least %s, not %s", shortestRetry, o.RetryInterval)
	}
	return nil
}
