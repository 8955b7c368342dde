package evaluator

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator/topology"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// Config holds the evaluator's timeouts and thresholds.
type Config struct {
	topology.Config
	// Settle is how long the reports of one fault take to arrive. It is the window
	// of a clean failure, and the time that a peer must stay outside the majority component.
	Settle time.Duration
	// VerificationTimeout is how long a verification stays open after its first acknowledgement, plus that round trip.
	VerificationTimeout time.Duration
	// ReportTimeout is how long a prober may go without writing.
	ReportTimeout time.Duration
	// ReplaceAfter is how long an unusable witness goes without a replacement while a quorum of others remains.
	ReplaceAfter time.Duration
	// SoloAfter is how long a SUSPECT peer must have had no witness before its own signature promotes it.
	SoloAfter time.Duration
	// ProberGrace is the time allowed for replacing a prober pod.
	ProberGrace time.Duration
	// KubeletTimeout is how long a Node's Lease may go unrenewed before its kubelet counts as down.
	KubeletTimeout time.Duration
	// DegradedAfter is how long most witnesses must report DEGRADED.
	DegradedAfter time.Duration

	Hysteresis membership.Hysteresis
	Scoring    membership.Scoring
}

// DefaultConfig returns the standard timeouts and thresholds.
func DefaultConfig() Config {
	return Config{
		Witnesses: 5, Quorum: 2, MaxTargets: 16,
		Settle: 3 * time.Second, VerificationTimeout: 3 * time.Second,
		ReportTimeout: 35 * time.Second, ReplaceAfter: 15 * time.Second,
		SoloAfter: 30 * time.Second, ProberGrace: 30 * time.Second, DegradedAfter: 10 * time.Second,
		KubeletTimeout: 20 * time.Second,
		Hysteresis:     membership.DefaultHysteresis(), Scoring: membership.DefaultScoring(),
	}
}
