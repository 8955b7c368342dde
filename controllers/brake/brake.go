// Package brake stops new actions on workloads while most peers are failing: the
// fault is then probably elsewhere, and the remaining nodes could not take the work.
package brake

import (
	"sync"
	"time"
)

// State is what a controller needs to know before it acts.
type State struct {
	// Synced is false until every Peer has been counted. No action may start before then.
	Synced bool
	// Engaged blocks every new action.
	Engaged bool
	// SettlingLeft, while above zero, blocks the actions that cannot be reverted.
	SettlingLeft time.Duration
	// FailingCount of the PeerCount peers that the brake counts have a node fault.
	FailingCount, PeerCount int
}

// peerState is one counted peer.
type peerState struct {
	failing bool
	// since is when the peer last became ACTIVE or ceased to be, by the API server's clock.
	since time.Time
}

// Brake is safe for concurrent use.
type Brake struct {
	options Options
	getTime func() time.Time

	mu           sync.Mutex
	synced       bool
	peers        map[string]peerState
	failingCount int
	settlingEnd  time.Time
}

func newBrake(options Options, getTime func() time.Time) *Brake {
	return &Brake{options: options, getTime: getTime, peers: map[string]peerState{}}
}

// GetState takes constant time.
func (b *Brake) GetState() State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return State{
		Synced: b.synced, Engaged: b.exceedsLimit(b.failingCount), SettlingLeft: max(b.settlingEnd.Sub(b.getTime()), 0),
		FailingCount: b.failingCount, PeerCount: len(b.peers),
	}
}

func (b *Brake) exceedsLimit(failingCount int) bool {
	return failingCount*100 > len(b.peers)*b.options.MaxNotActivePercent
}

// setPeer takes nil for a peer that is deleted or not counted. The caller holds mu.
func (b *Brake) setPeer(name string, state *peerState) {
	wasEngaged := b.exceedsLimit(b.failingCount)
	if b.peers[name].failing {
		b.failingCount--
	}
	delete(b.peers, name)
	if state != nil {
		b.peers[name] = *state
		if state.failing {
			b.failingCount++
		}
	}
	if b.synced && wasEngaged && !b.exceedsLimit(b.failingCount) {
		b.startSettling()
	}
}

func (b *Brake) startSettling() { b.settlingEnd = b.getTime().Add(b.options.SettlingPeriod) }

// finishSync starts a settling period if the previous leader may have been in one. That is so if
// the failing peers, with those that became ACTIVE after the first of them failed, exceed the limit.
func (b *Brake) finishSync() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.synced = true
	var firstFailure time.Time
	for _, p := range b.peers {
		if p.failing && (firstFailure.IsZero() || p.since.Before(firstFailure)) {
			firstFailure = p.since
		}
	}
	recoveredCount := 0
	for _, p := range b.peers {
		if !p.failing && p.since.After(firstFailure) {
			recoveredCount++
		}
	}
	if b.failingCount > 0 && b.exceedsLimit(b.failingCount+recoveredCount) {
		b.startSettling()
	}
}
