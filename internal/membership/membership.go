// Package membership is the model that probers and the controller share:
// confidence, hysteresis and the order of reports. It does no I/O and reads no clock.
package membership

type (
	// Name is a peer's name.
	Name string
	// UID tells a peer from an earlier one of the same name. It scopes epochs.
	UID string
	// Epoch counts a peer's starts and moves.
	Epoch int64
	// Stamp is a signer's own clock, in microseconds. It never runs backwards within an epoch.
	Stamp int64
	// Nonce is a random number used once.
	Nonce uint64
	// VerificationNonce is the random number of a verification. Zero means that there has been none.
	VerificationNonce int64
)

// State is where a peer, or one directed link, stands.
type State string

// The states.
const (
	Active   State = "ACTIVE"
	Suspect  State = "SUSPECT"
	Inactive State = "INACTIVE"
)

// Status is what came of challenging a target directly.
type Status string

// The direct statuses.
const (
	StatusReachable   Status = "REACHABLE"
	StatusDegraded    Status = "DEGRADED"
	StatusTimeout     Status = "TIMEOUT"
	StatusUnreachable Status = "UNREACHABLE"
	StatusSuspect     Status = "SUSPECT"
	StatusStale       Status = "STALE"
	StatusUnknown     Status = "UNKNOWN"
)

// For reports whether the status is a vote for the target.
func (s Status) For() bool { return s == StatusReachable || s == StatusDegraded }

// Against reports whether the status is a vote against the target.
func (s Status) Against() bool { return s == StatusTimeout || s == StatusUnreachable }

func (s Status) known() bool {
	return s.For() || s.Against() || s == StatusSuspect || s == StatusStale || s == StatusUnknown
}

// Route is how evidence travelled.
type Route string

// The routes.
const (
	RouteDirect     Route = "Direct"
	RouteRelay      Route = "Relay"
	RouteDiscovered Route = "Discovered"
	RouteStaticSeed Route = "StaticSeed"
	RouteGossip     Route = "Gossip"
)

// MaxExact is the largest epoch or verification nonce, so that any JSON reader keeps it exact.
const MaxExact = 1<<53 - 1

// MaxChainDepth is how many probers a claim may pass through.
const MaxChainDepth = 2
