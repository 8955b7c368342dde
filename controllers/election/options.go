package election

import (
	"errors"
	"time"

	"github.com/spf13/pflag"
)

// Options configure the election.
type Options struct {
	// Namespace holds the Lease. It is empty for a manager that runs without an election.
	Namespace string
	// NodeName is empty if the manager's node is unknown. Such a leader is replaced only when its Lease expires.
	NodeName                                  string
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// BindFlags adds the election's flags, and sets their defaults.
func (o *Options) BindFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Namespace, "leader-election-namespace", "", "namespace of the leader's Lease; empty runs without an election")
	fs.StringVar(&o.NodeName, "node-name", "", "the Node that this manager runs on; a standby takes over before the Lease expires if that Node fails")
	fs.DurationVar(&o.LeaseDuration, "leader-lease", 12*time.Second, "how long a standby waits for a silent leader whose node has not failed")
	fs.DurationVar(&o.RenewDeadline, "leader-renew-deadline", 9*time.Second, "how long a leader tries to renew before it stops")
	fs.DurationVar(&o.RetryPeriod, "leader-retry-period", 2*time.Second, "time between attempts to take or renew the Lease")
}

// Validate names the first flag that contradicts another.
func (o *Options) Validate() error {
	switch {
	case o.RetryPeriod <= 0:
		return errors.New("--leader-retry-period must be above zero")
	case o.RenewDeadline < 2*o.RetryPeriod:
		return errors.New("--leader-renew-deadline must be at least twice --leader-retry-period")
	case o.LeaseDuration <= o.RenewDeadline:
		return errors.New("--leader-lease must be longer than --leader-renew-deadline")
	}
	return nil
}

// getOverdueAge returns the age at which a renewal is overdue. No standby takes the Lease before that.
func (o *Options) getOverdueAge() time.Duration { return o.RetryPeriod * 5 / 4 }
