package evaluator

import (
	"math/bits"
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Finding is a reason with its message.
type Finding struct {
	Reason  v1alpha1.Reason
	Message string
}

// Summary is the comparable part of a Status.
type Summary struct {
	// Epoch, Endpoint and Key are those of the accepted announcement, and zero before one.
	Epoch    membership.Epoch
	Endpoint netip.AddrPort
	Key      wire.PublicKey

	membership.Snapshot
	Finding
	Proven, Degraded, IsReporting bool
	Factors                       membership.Factors
	// ProofCount of the WitnessCount witnesses that report have proof of the peer.
	ProofCount, WitnessCount int
	// PreviousNonce is zero unless VerificationOpen is true.
	VerificationOpen bool
	PreviousNonce    membership.VerificationNonce
	Links, Reporting Finding
	SelfChecks       membership.SelfChecks
	// WriteDelay is set for only one peer.
	WriteDelay time.Duration
}

// Status is all that the evaluator stores about a peer, and all that a new leader restores it from.
type Status struct {
	Summary
	Assignment wire.Assignment
	Backend    membership.Backend
}

// Equal reports whether every field is equal.
func (s *Status) Equal(other *Status) bool {
	return s.Summary == other.Summary && s.Assignment.Equal(other.Assignment) && s.Backend.Equal(other.Backend)
}

// IsReady reports whether the peer should be given work.
func (s Summary) IsReady() bool { return s.State == membership.Active && s.Proven && !s.Degraded }

// HasNodeFault reports whether there is evidence against the node itself, and not only against its prober.
func (s Summary) HasNodeFault() bool {
	return (s.State == membership.Suspect || s.State == membership.Inactive) && !s.Reason.IsProberFault()
}

// buildStatus appends the assignment's contacts to buffer[:0], and returns the buffer for reuse.
func (e *Evaluator) buildStatus(p *peer, buffer []wire.Contact) (Status, []wire.Contact) {
	f := e.getFacts(p)
	summary := Summary{
		Snapshot: p.machine.GetSnapshot(e.now),
		Finding:  e.describeState(p, f.getReason()), Links: e.describeLinks(p), Reporting: e.describe(p, f.getReportingReason()),
		Proven: p.proven, Degraded: p.degraded, IsReporting: p.isReporting(),
		Factors:    e.getBestFactors(p),
		ProofCount: countFunc(p.in, func(l *link) bool { return l.vote.isSuccess() }), WitnessCount: p.votes.presentCount,
		VerificationOpen: p.verification.IsOpen(), PreviousNonce: p.verification.Previous(),
		WriteDelay: e.getStoredWriteDelay(p), SelfChecks: p.selfChecks,
	}
	summary.SilentFor = e.roundSilence(summary.SilentFor)
	if p.Epoch > 0 {
		summary.Epoch, summary.Endpoint, summary.Key = p.Epoch, p.Endpoint, p.Key
	}

	buffer = buffer[:0]
	for _, l := range p.out {
		buffer = append(buffer, e.getTargetContact(l))
	}
	for _, l := range p.in {
		buffer = append(buffer, l.observer.Contact)
	}
	assignment := wire.Assignment{Accepted: p.Epoch, Verification: p.verification.Nonce(), Targets: buffer[:len(p.out)], Witnesses: buffer[len(p.out):]}
	return Status{Summary: summary, Assignment: assignment, Backend: p.backend}, buffer
}

func (e *Evaluator) getTargetContact(l *link) wire.Contact {
	contact := l.target.Contact
	if address := l.target.pod.address; address != contact.Endpoint.Addr() {
		contact.PodAddress = address
	}
	if !e.receivesRound(l.observer) {
		contact.Verification = l.target.verification.Nonce()
	}
	return contact
}

// roundSilence rounds a silence down for storage. Each step is a write, and a new leader repeats the
// part that was not stored, so steps are a sixth of the dead hold at first and then double with the silence.
func (e *Evaluator) roundSilence(silence time.Duration) time.Duration {
	const minStepCount = 6
	step := e.config.Hysteresis.DeadHold / minStepCount
	for silence >= 2*minStepCount*step {
		step *= 2
	}
	return silence.Truncate(step).Truncate(time.Second)
}

// getStoredWriteDelay returns the write delay for the next leader. Each change is a write to an API
// server that is already late, so only the first peer stores it, rounded up to a power of two seconds.
func (e *Evaluator) getStoredWriteDelay(p *peer) time.Duration {
	delay := e.flow.WriteDelay()
	if p != e.peers[0] || delay < 2*time.Second {
		return 0
	}
	return time.Second << bits.Len64(uint64((delay-1)/time.Second))
}
