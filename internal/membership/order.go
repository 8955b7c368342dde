package membership

import (
	"cmp"
	"regexp"
)

// Position places a report among the others of its directed pair.
type Position struct {
	Epoch    Epoch
	Sequence int64
	Time     Stamp
	Nonce    Nonce
}

// Compare orders by epoch, sequence, time and nonce.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Epoch, q.Epoch), cmp.Compare(p.Sequence, q.Sequence),
		cmp.Compare(p.Time, q.Time), cmp.Compare(p.Nonce, q.Nonce))
}

// Claim is the part of a report that decides whether it may be counted.
type Claim struct {
	Observer, Target Name
	Position         Position
	Status           Status
	ChainDepth       int
}

var namePattern = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

// Valid reports whether the name could be a Node's.
func (n Name) Valid() bool { return len(n) <= 253 && namePattern.MatchString(string(n)) }

func (c Claim) validate() *Rejection {
	switch {
	case !c.Observer.Valid():
		return Reject(Invalid, "observer: %q is not a peer name", c.Observer)
	case !c.Target.Valid():
		return Reject(Invalid, "target: %q is not a peer name", c.Target)
	case c.Observer == c.Target:
		return Reject(Invalid, "target: a peer cannot observe itself")
	case c.Position.Epoch < 1:
		return Reject(Invalid, "epoch: %d is not positive", c.Position.Epoch)
	case c.Position.Sequence < 0:
		return Reject(Invalid, "sequence: %d is negative", c.Position.Sequence)
	case !c.Status.known():
		return Reject(Invalid, "directStatus: %q is not a status", c.Status)
	case c.ChainDepth < 0 || c.ChainDepth > MaxChainDepth:
		return Reject(Invalid, "chainDepth: %d is not from 0 to %d", c.ChainDepth, MaxChainDepth)
	}
	return nil
}

// ReplayGuard is the replay state of one directed pair: the highest position seen.
// The epoch leads the order, so one position also excludes every earlier epoch.
type ReplayGuard struct {
	high Position
}

// Raise moves the guard up to p, for a position that another process accepted.
func (m *ReplayGuard) Raise(p Position) {
	if p.Compare(m.high) > 0 {
		m.high = p
	}
}

// Admit validates a claim, checks its time with timely, and advances the guard.
// A claim that shares the guard's sequence and wins the tie is admitted with
// rival set: it takes the other's place and must not be counted again.
func (m *ReplayGuard) Admit(c Claim, timely func(Stamp) *Rejection) (rival bool, _ *Rejection) {
	if r := c.validate(); r != nil {
		return false, r
	}
	p := c.Position
	order := p.Compare(m.high)
	rival = p.Epoch == m.high.Epoch && p.Sequence == m.high.Sequence && m.high.Time != 0
	switch {
	case order == 0:
		return false, Reject(Duplicate, "sequence: %d was already counted", p.Sequence)
	case p.Epoch < m.high.Epoch:
		return false, Reject(SupersededEpoch, "epoch: %d is below %d", p.Epoch, m.high.Epoch)
	case order < 0 && rival:
		return false, Reject(Conflict, "sequence: another report also claims %d, and wins", p.Sequence)
	case order < 0:
		return false, Reject(Replayed, "sequence: %d is older than one already accepted", p.Sequence)
	}
	if r := timely(p.Time); r != nil {
		return false, r
	}
	m.high = p
	return rival, nil
}
