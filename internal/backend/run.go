// Package backend checks a machine's GPUs and model servers. It runs inside the
// prober, on goroutines of its own, so that no check can delay a probe.
package backend

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

type check interface {
	name() string
	// run returns when ctx ends, at the latest.
	run(ctx context.Context) result
}

// Run checks the machine at host until ctx ends. It calls publish at once and
// then on each change, never concurrently and never after it has returned.
// config must have passed Validate.
func Run(ctx context.Context, config Config, host netip.Addr, log *slog.Logger, publish func(membership.Backend)) {
	var checks []check
	if config.NvidiaSMI.Enabled {
		checks = append(checks, newCards(config.NvidiaSMI))
	}
	for _, h := range config.HTTP {
		checks = append(checks, server{HTTPCheck: h.complete(), host: host})
	}
	watch(ctx, config, checks, func(backend membership.Backend) {
		level := slog.LevelInfo
		if backend.Message != "" {
			level = slog.LevelWarn
		}
		log.Log(ctx, level, "Backend changed", "state", backend.State, "fault", backend.Message)
		backend.Address = host
		publish(backend.Bounded())
	})
}

func watch(ctx context.Context, config Config, checks []check, publish func(membership.Backend)) {
	trackers := make([]tracker, len(checks))
	last := summarize(trackers)
	publish(last)

	var mu sync.Mutex
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() {
			repeat(ctx, config, c, func(r result) {
				mu.Lock()
				defer mu.Unlock()
				trackers[i].name = c.name()
				trackers[i].observe(r, config)
				if now := summarize(trackers); !now.Equal(last) {
					last = now
					publish(now)
				}
			})
		})
	}
	<-ctx.Done()
	running.Wait()
}

func repeat(ctx context.Context, config Config, c check, report func(result)) {
	for {
		next := time.After(time.Duration(config.Interval))
		limited, cancel := context.WithTimeout(ctx, time.Duration(config.Timeout))
		r := c.run(limited)
		if r.health != sound && limited.Err() != nil {
			r = result{health: down, fault: fmt.Sprintf("no answer in %s", config.Timeout)}
		}
		cancel()
		if ctx.Err() != nil {
			return // stopping is not a fault
		}
		report(r)
		select {
		case <-next:
		case <-ctx.Done():
			return
		}
	}
}
