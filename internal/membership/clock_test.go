package membership

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

const (
	maxAge = 3 * time.Minute
	week   = 7 * 24 * 3600
)

func at(seconds int64) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func stampAt(seconds int64) Stamp { return Stamp(at(seconds).UnixMicro()) }

func TestClock(t *testing.T) {
	type claim struct {
		read, stamped int64
		fault         Fault
	}
	for name, claims := range map[string][]claim{
		"any first stamp is taken":                {{0, 3 * week, ""}, {10, 3*week + 10, ""}},
		"30 s ahead passes and 31 s does not":     {{0, 0, ""}, {0, 31, ClockAhead}, {0, 30, ""}},
		"older than the limit":                    {{0, 0, ""}, {200, 10, Stale}, {200, 30, ""}},
		"a step forward is followed":              {{0, 0, ""}, {1, week + 1, ClockAhead}, {9, week + 9, ""}, {10, week + 10, ""}},
		"an hour's sleep is followed":             {{0, 0, ""}, {3600, 1, Stale}, {3601, 2, ""}, {3602, 3, ""}},
		"strays that disagree move nothing":       {{0, 0, ""}, {1, 100, ClockAhead}, {2, 200, ClockAhead}, {3, 3, ""}},
		"one stray seen twice moves nothing":      {{0, 0, ""}, {1, 100, ClockAhead}, {1, 100, ClockAhead}},
		"a good stamp makes a stray be forgotten": {{0, 0, ""}, {1, 101, ClockAhead}, {2, 2, ""}, {3, 103, ClockAhead}},
		"late claims do not drag the clock back":  {{0, 0, ""}, {170, 1, ""}, {340, 2, Stale}},
		"a day's silence is not a lead":           {{0, 0, ""}, {86400, 86400, ""}, {86401, 86440, ClockAhead}},
		"a late first claim is corrected":         {{20, 0, ""}, {21, 21, ""}, {22, 50, ""}},
	} {
		var clock Clock
		for _, c := range claims {
			NewWithT(t).Expect(faultOf(clock.Observe(at(c.read), stampAt(c.stamped), maxAge))).To(Equal(c.fault), "%s: %+v", name, c)
		}
	}
}

func TestCheckLearnsNothingAndDoesNotOverflow(t *testing.T) {
	g, clock := NewWithT(t), Clock{}
	g.Expect(clock.Observe(start, stampAt(0), maxAge)).To(Succeed())
	before := clock
	for stamp, expected := range map[Stamp]Fault{stampAt(20): "", stampAt(week): ClockAhead, math.MaxInt64: ClockAhead, math.MinInt64: Stale} {
		g.Expect(faultOf(clock.Check(start, stamp, maxAge))).To(Equal(expected))
	}
	g.Expect(clock).To(Equal(before))
}

func TestAnHonestClockIsNeverRefused(t *testing.T) {
	forAll(t, func(t *rapid.T, g Gomega) {
		offset := rapid.Int64Range(-500*week, 500*week).Draw(t, "offset")
		speed := rapid.Float64Range(0.9995, 1.0005).Draw(t, "speed")
		var clock Clock
		var now int64
		for _, gap := range rapid.SliceOfN(rapid.Int64Range(1, 10*3600), 1, 100).Draw(t, "gaps") {
			now += gap
			delay := rapid.Int64Range(0, 5).Draw(t, "delay")
			g.Expect(clock.Observe(at(now), stampAt(offset+int64(float64(now-delay)*speed)), maxAge)).To(Succeed())
		}
	})
}
