package membership

import (
	"math"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func anyTime(Stamp) *Rejection { return nil }

func claimAt(p Position) Claim {
	return Claim{Observer: "a", Target: "b", Position: p, Status: StatusReachable}
}

func faultOf(r *Rejection) Fault {
	if r == nil {
		return ""
	}
	return r.Fault
}

func TestValidationNamesTheField(t *testing.T) {
	for _, row := range []struct {
		field string
		spoil func(*Claim)
	}{
		{"observer", func(c *Claim) { c.Observer = "" }},
		{"observer", func(c *Claim) { c.Observer = "Upper" }},
		{"target", func(c *Claim) { c.Target = "b\x1b[2J" }},
		{"target", func(c *Claim) { c.Target = c.Observer }},
		{"epoch", func(c *Claim) { c.Position.Epoch = 0 }},
		{"sequence", func(c *Claim) { c.Position.Sequence = -1 }},
		{"directStatus", func(c *Claim) { c.Status = "reachable" }},
		{"chainDepth", func(c *Claim) { c.ChainDepth = 3 }},
		{"chainDepth", func(c *Claim) { c.ChainDepth = -1 }},
	} {
		g, c, guard := NewWithT(t), claimAt(Position{1, 1, 1, 1}), ReplayGuard{}
		row.spoil(&c)
		_, r := guard.Admit(c, anyTime)
		g.Expect(r).To(MatchError(HavePrefix("Invalid: " + row.field + ": ")))
		g.Expect(r.Detail).NotTo(ContainSubstring("\x1b"))
		g.Expect(guard).To(BeZero())
	}
}

func TestEveryStatusAndDepthIsAdmitted(t *testing.T) {
	for status, expected := range map[Status][2]bool{
		StatusReachable: {true, false}, StatusDegraded: {true, false},
		StatusTimeout: {false, true}, StatusUnreachable: {false, true},
		StatusSuspect: {}, StatusStale: {}, StatusUnknown: {},
	} {
		g, c := NewWithT(t), claimAt(Position{1, 0, 1, 1})
		g.Expect([2]bool{status.For(), status.Against()}).To(Equal(expected), "%s", status)
		for depth := range 3 {
			c.Status, c.ChainDepth = status, depth
			g.Expect(new(ReplayGuard).Admit(c, anyTime)).To(BeFalse())
		}
	}
}

func TestNamesAreThoseOfNodes(t *testing.T) {
	longest := Name(strings.Repeat("a.", 126) + "a")
	for name, expected := range map[Name]bool{
		"a": true, "0": true, "ip-10-0-0-1.ec2.internal": true, longest: true,
		"": false, longest + "a": false, "-a": false, "a.": false, "a_b": false, "a\n": false, "a..b": false, "a.-b": false,
	} {
		NewWithT(t).Expect(name.Valid()).To(Equal(expected), "%q", name)
	}
}

func TestOrder(t *testing.T) {
	high := Position{Epoch: 2, Sequence: 4294967294, Time: 50, Nonce: 50}
	for name, row := range map[string]struct {
		next  Position
		fault Fault
		rival bool
	}{
		"the same":                      {high, Duplicate, false},
		"the next":                      {Position{2, 4294967295, 51, 0}, "", false},
		"past 32 bits":                  {Position{2, math.MaxInt64, 51, 0}, "", false},
		"a sequence that wrapped":       {Position{2, 0, 99, 99}, Replayed, false},
		"a lower epoch":                 {Position{1, math.MaxInt64, 99, 99}, SupersededEpoch, false},
		"a higher epoch starts again":   {Position{3, 0, 1, 0}, "", false},
		"sequence goes before time":     {Position{2, 4294967295, 1, 0}, "", false},
		"time goes before nonce":        {Position{2, 4294967294, 51, 0}, "", true},
		"an earlier time loses the tie": {Position{2, 4294967294, 49, 99}, Conflict, false},
		"a higher nonce wins the tie":   {Position{2, 4294967294, 50, 51}, "", true},
	} {
		g, guard, expected := NewWithT(t), ReplayGuard{high}, high
		rival, r := guard.Admit(claimAt(row.next), anyTime)
		if row.fault == "" {
			expected = row.next
		}
		g.Expect(faultOf(r)).To(Equal(row.fault), name)
		g.Expect(rival).To(Equal(row.rival), name)
		g.Expect(guard.high).To(Equal(expected), name)
	}
}

func TestAnyOrderOfArrivalLeavesTheHighest(t *testing.T) {
	few := rapid.Int64Range(1, 3)
	anyPosition := rapid.Custom(func(t *rapid.T) Position {
		return Position{Epoch(few.Draw(t, "epoch")), few.Draw(t, "sequence"), Stamp(few.Draw(t, "time")), Nonce(few.Draw(t, "nonce"))}
	})
	forAll(t, func(t *rapid.T, g Gomega) {
		positions, guard := rapid.SliceOfN(anyPosition, 1, 30).Draw(t, "positions"), ReplayGuard{}
		counted := map[[2]int64]bool{}
		for _, p := range positions {
			if rival, r := guard.Admit(claimAt(p), anyTime); r == nil && !rival {
				key := [2]int64{int64(p.Epoch), p.Sequence}
				g.Expect(counted).NotTo(HaveKey(key))
				counted[key] = true
			}
		}
		g.Expect(guard.high).To(Equal(slices.MaxFunc(positions, Position.Compare)))
		for _, replayed := range positions {
			_, r := guard.Admit(claimAt(replayed), anyTime)
			g.Expect(r).To(HaveOccurred())
		}
	})
}

func TestARestoredReplayGuardAdmitsItsOwnReportAndNoneBefore(t *testing.T) {
	g, guard := NewWithT(t), ReplayGuard{}
	guard.Raise(Position{Epoch: 2, Sequence: 7})
	guard.Raise(Position{Epoch: 1, Sequence: 9})
	_, r := guard.Admit(claimAt(Position{2, 6, 1, 1}), anyTime)
	g.Expect(faultOf(r)).To(Equal(Replayed))
	g.Expect(guard.Admit(claimAt(Position{2, 7, 1, 1}), anyTime)).To(BeFalse())
}

func TestAReplayNeverReachesTheClock(t *testing.T) {
	guard := ReplayGuard{Position{1, 5, 5, 5}}
	_, r := guard.Admit(claimAt(Position{1, 4, 4, 4}), func(Stamp) *Rejection { return Reject(Stale, "the clock was asked") })
	NewWithT(t).Expect(faultOf(r)).To(Equal(Replayed))
}
