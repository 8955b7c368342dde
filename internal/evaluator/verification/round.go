package verification

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

const (
	// RoundInterval is the shortest time between two writes of the round, which every prober watches.
	RoundInterval = time.Second
	// fullScopeCount is how many Reducible verifications of a reduced round keep their scope. Their acknowledgements time the others.
	fullScopeCount = 2
	// maxFailedWrites is how many writes in a row may fail before the round counts as unavailable.
	maxFailedWrites = 3
)

// Publisher decides when to write the round: the one object that gives every prober the nonces of all suspects.
type Publisher struct {
	stored      map[membership.Name]membership.VerificationNonce
	nextWriteAt time.Time
	inFlight    bool
	failedCount int
}

// SetStored records the round that the API server holds.
func (p *Publisher) SetStored(round wire.Round) {
	p.stored = make(map[membership.Name]membership.VerificationNonce, len(round))
	for _, suspect := range round {
		p.stored[suspect.Name] = suspect.Nonce
	}
}

// GetStoredNonce returns zero if the stored round does not list the peer.
func (p *Publisher) GetStoredNonce(name membership.Name) membership.VerificationNonce {
	return p.stored[name]
}

// IsMissing reports whether a peer has a nonce that the stored round lacks. Only that calls for a write.
func (p *Publisher) IsMissing(name membership.Name, v *Verification) bool {
	return v.nonce != 0 && v.nonce != p.stored[name]
}

// GetNextWriteTime returns the earliest time of the next write. ok is false while a write is in flight.
func (p *Publisher) GetNextWriteTime() (_ time.Time, ok bool) { return p.nextWriteAt, !p.inFlight }

// Entry is a peer that may be listed in the round.
type Entry struct {
	Name         membership.Name
	Verification *Verification
}

// StartWrite returns the round to write. With reduce, it narrows most of the new Reducible verifications to RenewOnly.
func (p *Publisher) StartWrite(now time.Time, entries []Entry, reduce bool) wire.Round {
	p.inFlight = true
	p.nextWriteAt = now.Add(RoundInterval)
	var round wire.Round
	reducibleCount := 0
	for _, entry := range entries {
		v := entry.Verification
		if reduce && v.IsOpen() && v.scope == Reducible && p.IsMissing(entry.Name, v) {
			if reducibleCount++; reducibleCount > fullScopeCount {
				v.scope = RenewOnly
			}
		}
		if v.nonce != 0 {
			round = append(round, wire.Suspect{Name: entry.Name, Nonce: v.nonce, RenewOnly: v.scope == RenewOnly})
		}
	}
	return round
}

// FinishWrite follows each StartWrite, whether or not the round was stored.
func (p *Publisher) FinishWrite(stored bool) {
	p.inFlight = false
	p.failedCount++
	if stored {
		p.ResetFailures()
	}
}

// ResetFailures is also for the end of an outage, in which every write failed.
func (p *Publisher) ResetFailures() { p.failedCount = 0 }

// IsAvailable is false while the round cannot be written, as when the controller lacks the right to.
func (p *Publisher) IsAvailable() bool { return p.failedCount < maxFailedWrites }
