package apiconfig

import (
	"context"
	"net"
	"sync"
	"time"
)

const (
	// dialStagger is the time between two connection attempts, and maxDialAttempts their number for one dial.
	dialStagger     = 200 * time.Millisecond
	maxDialAttempts = 8
	dialTimeout     = 10 * time.Second
	// acknowledgementTimeout is how long sent data may go unacknowledged before the connection counts as dead.
	// The server's kernel sends the acknowledgements, so a server that is only slow keeps its connections.
	acknowledgementTimeout = 1300 * time.Millisecond
	// On a slow path the timeout is roundTripFactor times as long as the handshake took.
	roundTripFactor = 4
)

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func dialWithAcknowledgementTimeout(ctx context.Context, network, address string) (net.Conn, error) {
	startedAt := time.Now()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if tcpConn, isTCP := conn.(*net.TCPConn); isTCP {
		setAcknowledgementTimeout(tcpConn, max(acknowledgementTimeout, roundTripFactor*time.Since(startedAt)))
	}
	return conn, err
}

// dialStaggered makes overlapping attempts and returns the first connection. The kubernetes Service keeps a dead
// server for up to 25 s, and kube-proxy chooses a server for each attempt, so a later one usually finds a live server.
// A concurrent dial makes one attempt, because net/http gives the first HTTP/2 connection to every waiting request.
func dialStaggered(dial dialFunc) dialFunc {
	var staggering sync.Mutex
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		if !staggering.TryLock() {
			return dial(ctx, network, address)
		}
		defer staggering.Unlock()
		return runStaggered(ctx, dialStagger, maxDialAttempts,
			func(ctx context.Context) (net.Conn, error) { return dial(ctx, network, address) },
			func(conn net.Conn) { conn.Close() })
	}
}
