package detector

import (
	"math"
	"time"
)

// quality follows the loss and delay of a link's answered rounds.
type quality struct {
	// lost is a ring of the attempts lost in each round.
	lost        []int
	at, sum     int
	rtt         time.Duration
	lossy, slow bool
}

// add takes an answered round, and the missed ones before it. A whole silence
// counts as a tenth of the window at most: one outage then leaves a link sound, while three in a window degrade it.
func (q *quality) add(c *Config, lost, misses int, rtt time.Duration) {
	if misses > 0 {
		lost = min(misses/c.Hysteresis.Demote, 2) * max(len(q.lost)/20, 1)
	}
	q.sum += lost - q.lost[q.at]
	q.lost[q.at], q.at = lost, (q.at+1)%len(q.lost)
	q.lossy = q.loss() >= c.DegradedLoss || q.lossy && q.loss() > c.ClearLoss

	rtt = min(rtt, 2*c.SlowRTT) // one stall must not look like a slow link
	if q.rtt == 0 {
		q.rtt = min(rtt, c.SlowRTT)
	}
	q.rtt += (rtt - q.rtt) / 8
	q.slow = q.rtt > c.SlowRTT || q.slow && q.rtt > c.SlowRTT/2
}

// loss is the percentage of attempts lost. Rounds not yet made count as sound.
func (q *quality) loss() int { return 100 * q.sum / (q.sum + len(q.lost)) }

func (q *quality) degraded() bool { return q.lossy || q.slow }

// adaptiveThreshold is the extra failed rounds that a target has earned by coming back
// from short silences, as on Wi-Fi or behind a busy disk.
type adaptiveThreshold struct {
	credit float64
	at     time.Time
}

const (
	// creditPerMiss is the credit for each missed round past the first, which plain loss can explain.
	creditPerMiss = 2
	// minCredit is credit that buys nothing, so that one hiccup leaves a peer steady.
	minCredit = 2
)

func (p *adaptiveThreshold) current(now time.Time, c *Config) float64 {
	if p.credit == 0 {
		return 0
	}
	return p.credit * math.Exp2(-float64(now.Sub(p.at))/float64(c.ExtraRoundsHalfLife))
}

func (p *adaptiveThreshold) rounds(now time.Time, c *Config) int {
	return min(max(int(p.current(now, c))-minCredit, 0), c.MaxExtraRounds)
}

// addCredit credits a silence that has ended. One too long to wait out was a real outage, and earns nothing.
// Without early retries the window is already long enough for any that is not.
func (p *adaptiveThreshold) addCredit(now time.Time, c *Config, misses int) {
	if c.EarlyRetry && misses < c.Hysteresis.Demote+c.MaxExtraRounds {
		most := float64(2*c.MaxExtraRounds + minCredit)
		*p = adaptiveThreshold{min(p.current(now, c)+float64(creditPerMiss*(misses-1)), most), now}
	}
}
