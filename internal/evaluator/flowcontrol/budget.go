package flowcontrol

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Cost is about how many writes a deferrable operation causes.
type Cost int

// The costs.
const (
	SingleWrite        Cost = 1
	Verification       Cost = 8
	WitnessReplacement Cost = 20
)

const (
	normalRate, normalBurst = 50, 500
	// overloadRatePerPeer is a fiftieth of the writes that an idle peer makes in a second.
	overloadRatePerPeer = 0.002
	// minPeerCount keeps the overload rate of a small cluster from being negligible.
	minPeerCount = 100
	// throttlePeriod is how long overload mode admits no deferrable write at all.
	throttlePeriod = 15 * time.Second
)

// Budget is a token bucket for the writes that can wait. Without it, the writes that follow
// a mass failure would overload the API server a second time. It is safe for concurrent use.
type Budget struct {
	limiter    *rate.Limiter
	overloaded atomic.Bool
}

// NewBudget returns a full Budget.
func NewBudget() *Budget { return &Budget{limiter: rate.NewLimiter(normalRate, normalBurst)} }

// setMode puts the bucket into debt by throttlePeriod when overload mode starts.
func (b *Budget) setMode(now time.Time, overloaded bool, peerCount int) {
	switch {
	case overloaded == b.overloaded.Swap(overloaded):
	case overloaded:
		overloadRate := overloadRatePerPeer * float64(max(peerCount, minPeerCount))
		b.limiter.SetLimitAt(now, rate.Limit(overloadRate))
		b.limiter.ReserveN(now, max(int(b.limiter.TokensAt(now)), 0))
		b.limiter.ReserveN(now, int(overloadRate*throttlePeriod.Seconds()))
	default:
		b.limiter.SetLimitAt(now, normalRate)
	}
}

// GetTokens returns how many writes are available, or a negative number if the bucket is in debt.
func (b *Budget) GetTokens(now time.Time) float64 { return b.limiter.TokensAt(now) }

// TryAcquire succeeds if one token is available. The bucket may go into debt, so that cheap operations cannot starve expensive ones.
func (b *Budget) TryAcquire(now time.Time, cost Cost) bool {
	return b.limiter.TokensAt(now) >= 1 && b.limiter.ReserveN(now, int(cost)).OK()
}

// TryAcquireInOverload is for a write that only people read. Outside overload mode it always succeeds and costs nothing.
func (b *Budget) TryAcquireInOverload(now time.Time) bool {
	return !b.overloaded.Load() || b.TryAcquire(now, SingleWrite)
}
