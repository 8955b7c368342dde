package backend

import (
	"context"
	"log/slog"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// script is a check with one letter per run: sound, impaired, down or hung. The last repeats.
type script struct{ runs string }

func (*script) name() string { return "script" }

func (s *script) run(ctx context.Context) result {
	letter := s.runs[0]
	if len(s.runs) > 1 {
		s.runs = s.runs[1:]
	}
	switch letter {
	case 's':
		return result{health: sound}
	case 'i':
		return result{health: impaired, fault: "impaired"}
	case 'h':
		<-ctx.Done()
	}
	return result{health: down, fault: "down"}
}

// The clock is simulated, so the times are exact.
func TestStatesOverTimeWithDefaults(t *testing.T) {
	for name, c := range map[string]struct{ checks, expected string }{
		"no check":                   {"", "None@0s"},
		"sound":                      {"s", "Unknown@0s Ready@0s"},
		"single failures are blips":  {"sdshsis", "Unknown@0s Ready@0s"},
		"a blip at the start":        {"ds", "Unknown@0s Ready@2s"},
		"down from the start":        {"d", "Unknown@0s Offline@2s"},
		"stops":                      {"sd", "Unknown@0s Ready@0s Offline@4s"},
		"hangs just after a success": {"sh", "Unknown@0s Ready@0s Offline@10s"},
		"loses something":            {"si", "Unknown@0s Ready@0s Degraded@4s"},
		"faults of two kinds add up": {"sid", "Unknown@0s Ready@0s Offline@4s"},
		"one success clears nothing": {"ddsdsds", "Unknown@0s Offline@2s Ready@14s"},
		"one of two down":            {"s sd", "Unknown@0s Ready@0s Degraded@4s"},
		"both down":                  {"sd sssd", "Unknown@0s Ready@0s Degraded@4s Offline@8s"},
		"a hang delays no other":     {"sh sd", "Unknown@0s Ready@0s Degraded@4s Offline@10s"},
		"waits for every check":      {"s h", "Unknown@0s Degraded@8s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var checks []check
				for runs := range strings.FieldsSeq(c.checks) {
					checks = append(checks, &script{runs})
				}
				ctx, cancel := context.WithTimeout(t.Context(), 61*time.Second)
				defer cancel()
				var got []string
				start := time.Now()
				watch(ctx, Defaults(), checks, func(b membership.Backend) {
					got = append(got, string(b.State)+"@"+time.Since(start).String())
				})
				NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(c.expected))
			})
		})
	}
}

var loopback = netip.MustParseAddr("127.0.0.1")

// start runs the real thing at a quick pace, until the test ends.
func start(t *testing.T, config Config) (Gomega, <-chan membership.Backend) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	config.Interval = shortestPeriod
	g.Expect(config.Validate()).To(Succeed())
	published, stopped := make(chan membership.Backend, 1000), make(chan struct{})
	go func() {
		defer close(stopped)
		Run(t.Context(), config, loopback, slog.New(slog.DiscardHandler), func(b membership.Backend) { published <- b })
	}()
	t.Cleanup(func() { <-stopped })
	return g, published
}
