package bench

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/memberlist"
)

var (
	memberlistLAN     = bubbled("memberlist", 1)
	memberlistRetuned = bubbled("memberlist retuned", retuned)
)

// bubbled is memberlist's own code on a network in memory, under the clock of testing/synctest.
func bubbled(name string, pace float64) system {
	return system{name, func(t *testing.T, _ uint64, size int, use func(subject)) {
		synctest.Test(t, func(*testing.T) {
			b := &bubble{network: newNetwork(size)}
			b.members = startMembers(size, pace, func(node int, c *memberlist.Config) {
				c.Transport = b.ports[node]
				c.EnableCompression = false // it decides nothing, and would be most of the run's time
			})
			b.nextRejoin = time.Now().Add(rejoinEvery)
			use(b)
			b.stop()
			time.Sleep(10 * time.Minute) // the bubble must outlast every timeout
		})
	}}
}

const rejoinEvery = 30 * time.Second

type bubble struct {
	*network
	*members
	nextRejoin time.Time
}

func (b *bubble) run(span time.Duration) {
	end := time.Now().Add(span)
	for ; b.nextRejoin.Before(end); b.nextRejoin = b.nextRejoin.Add(rejoinEvery) {
		time.Sleep(time.Until(b.nextRejoin))
		go b.rejoin()
	}
	time.Sleep(time.Until(end))
}

func (b *bubble) crash(node int) time.Duration {
	_, verdict := b.members.crash(node)
	return verdict
}

func (b *bubble) isDeclaredDead(node int) bool {
	b.members.mu.Lock()
	defer b.members.mu.Unlock()
	return len(b.deadAccordingTo[node]) > 0
}

func (b *bubble) counts() counts {
	b.members.mu.Lock()
	defer b.members.mu.Unlock()
	return b.members.counts
}
