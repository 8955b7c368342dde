package membership

// CheckResult is the outcome of one of a prober's checks of its own node.
type CheckResult uint8

// The check results.
const (
	// CheckUnknown is a check that is off, or that says nothing about the node yet.
	CheckUnknown CheckResult = iota
	CheckPassed
	CheckFailed
)

// SelfChecks is what a prober finds when it uses its node's network as a workload would.
type SelfChecks struct {
	// ClusterIP is CheckFailed only if a connection to the same ClusterIP has worked before.
	ClusterIP CheckResult `cbor:"1,keyasint,omitempty"`
	DNS       CheckResult `cbor:"2,keyasint,omitempty"`
}

// GetFailures returns the checks with CheckUnknown for every result but CheckFailed.
func (c SelfChecks) GetFailures() SelfChecks {
	var failures SelfChecks
	if c.ClusterIP == CheckFailed {
		failures.ClusterIP = CheckFailed
	}
	if c.DNS == CheckFailed {
		failures.DNS = CheckFailed
	}
	return failures
}
