// Package selfcheck uses the node's network from the prober's pod as a workload would: it connects to a ClusterIP, and resolves a name.
package selfcheck

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

const (
	// A check fails once maxAttempts have, each of which takes attemptTimeout.
	maxAttempts    = 3
	attemptTimeout = time.Second
	// lookupInterval is the shortest time between two reads of the Service while the check does not pass.
	lookupInterval = time.Minute
	// DNSIntervalFactor is how many times longer the interval of the DNS check is, which causes no action.
	DNSIntervalFactor = 5
)

// Check returns its result, after as many attempts as that takes.
type Check func(context.Context) membership.CheckResult

// Run passes the result of check to publish once in each interval, until ctx ends.
func Run(ctx context.Context, interval time.Duration, check Check, publish func(membership.CheckResult)) {
	for {
		result := check(ctx)
		if ctx.Err() != nil {
			return
		}
		publish(result)
		if !sleep(ctx, interval) {
			return
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) (completed bool) {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// tryRepeatedly does not count an attempt that ends long after its timeout, because this process was then not running.
func tryRepeatedly(ctx context.Context, attempt func(context.Context) error) membership.CheckResult {
	for failedCount := 0; failedCount < maxAttempts; {
		deadline := time.Now().Add(attemptTimeout)
		attemptCtx, cancel := context.WithDeadline(ctx, deadline)
		err := attempt(attemptCtx)
		cancel()
		if err == nil {
			return membership.CheckPassed
		}
		if time.Since(deadline) < attemptTimeout/4 {
			failedCount++
		}
		if !sleep(ctx, time.Until(deadline)) {
			break
		}
	}
	return membership.CheckFailed
}

// NewDNSCheck resolves name.
func NewDNSCheck(lookup func(ctx context.Context, network, name string) ([]netip.Addr, error), name string) Check {
	return func(ctx context.Context) membership.CheckResult {
		return tryRepeatedly(ctx, func(ctx context.Context) error {
			_, err := lookup(ctx, "ip", name)
			return err
		})
	}
}

// ClusterIPCheck connects to a Service. It keeps the last address that it has read, so it needs no API server.
type ClusterIPCheck struct {
	// GetAddress reads the Service. It returns the zero address if there is none.
	GetAddress func(context.Context) (netip.AddrPort, error)
	// ControlAddress is another ClusterIP. The check fails only if that cannot be reached either.
	ControlAddress string
	Dial           func(ctx context.Context, network, address string) (net.Conn, error)

	address  netip.AddrPort
	lookupAt time.Time
	// hasWorked is true once a connection to address has succeeded.
	hasWorked bool
}

// Check is CheckUnknown until a connection has worked. It reads the Service again before it fails, in case that has been recreated.
func (c *ClusterIPCheck) Check(ctx context.Context) membership.CheckResult {
	if !c.address.IsValid() && !c.refreshAddress(ctx) {
		return membership.CheckUnknown
	}
	var ownErr error
	result := tryRepeatedly(ctx, func(ctx context.Context) error {
		ownCtx, cancel := context.WithTimeout(ctx, attemptTimeout/2)
		defer cancel()
		if ownErr = c.connect(ownCtx, c.address.String()); ownErr == nil || !c.hasWorked {
			return ownErr
		}
		return c.connect(ctx, c.ControlAddress)
	})
	switch {
	case ownErr == nil:
		c.hasWorked = true
		c.lookupAt = time.Time{} // the first failure reads the Service
		return membership.CheckPassed
	case result == membership.CheckPassed: // the node's rules work, so the fault is in the Service or in front of the prober
		c.hasWorked = false
		c.lookupAt = time.Time{}
	}
	if c.refreshAddress(ctx); !c.hasWorked {
		return membership.CheckUnknown
	}
	return membership.CheckFailed
}

func (c *ClusterIPCheck) connect(ctx context.Context, address string) error {
	conn, err := c.Dial(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// refreshAddress reports whether there is an address to check.
func (c *ClusterIPCheck) refreshAddress(ctx context.Context) bool {
	if time.Since(c.lookupAt) >= lookupInterval {
		c.lookupAt = time.Now()
		ctx, cancel := context.WithTimeout(ctx, 2*attemptTimeout)
		defer cancel()
		if address, err := c.GetAddress(ctx); err == nil && address != c.address {
			c.address, c.hasWorked = address, false
		}
	}
	return c.address.IsValid()
}
