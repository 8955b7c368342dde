package prober

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
)

const (
	// connectionTimeout bounds the handshake, and then the wait for the response.
	connectionTimeout = time.Second
	// maxResponseBytes bounds what is read from a target.
	maxResponseBytes = 4 << 10
	// peerHeader carries the Node name in /readyz responses, so that a witness can tell its target from a proxy.
	peerHeader = "Peerwatch-Peer"
)

// TCPCheck enables TCP evidence. Its zero value disables it.
type TCPCheck struct {
	// NodeName is the name that this prober gives in its own responses.
	NodeName membership.Name
	// Port is the HTTP port of every prober.
	Port uint16
}

func (s *session) startConnection(c detector.Connection) {
	go func() {
		result := checkTCP(s.ctx, c.Target, netip.AddrPortFrom(c.Address, cmp.Or(c.ProbePort, s.tcpCheck.Port)), func() {
			s.do(func(now time.Time) { s.detector.HandleHandshake(now, c) })
		})
		s.do(func(now time.Time) { s.detector.HandleConnectionResult(now, c, result) })
	}()
}

// checkTCP requests /readyz on a new connection. It calls onHandshake as soon as the connection is accepted.
func checkTCP(ctx context.Context, target membership.Name, address netip.AddrPort, onHandshake func()) membership.TCPResult {
	dialer := net.Dialer{Timeout: connectionTimeout, KeepAlive: -1}
	conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, address)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return membership.TCPRefused
	case err != nil:
		return membership.TCPNoReply
	}
	defer conn.Close()
	onHandshake()

	// If either call fails, so does the read.
	_ = conn.SetDeadline(time.Now().Add(connectionTimeout))
	_, _ = fmt.Fprintf(conn, "GET /readyz HTTP/1.0\r\nHost: %s\r\n\r\n", address)
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxResponseBytes)), nil)
	switch {
	case err != nil:
		return membership.TCPAccepted
	case membership.Name(response.Header.Get(peerHeader)) != target:
		return membership.TCPUnknown
	case response.StatusCode != http.StatusOK:
		return membership.TCPNotRegistered
	}
	return membership.TCPResponded
}
