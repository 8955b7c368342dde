package prober

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"time"

	"github.com/peerwatch/peerwatch/internal/prober/discovery"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// ErrNoAddress says that the machine has no address to announce just now.
var ErrNoAddress = errors.New("no address to announce")

// Socket is the prober's UDP port. Linux's default of path MTU discovery is
// what padded probes need: they go unfragmented, unless the path has told of a
// smaller MTU, in which case workloads' packets get through too.
type Socket struct {
	conn    *net.UDPConn
	address Addressing
	inbox   chan datagram
}

type datagram struct {
	from netip.AddrPort
	data []byte
}

// Listen opens the port.
func Listen(at string, address Addressing) (*Socket, error) {
	conn, err := net.ListenPacket("udp", at)
	if err != nil {
		return nil, err
	}
	s := &Socket{conn: conn.(*net.UDPConn), address: address, inbox: make(chan datagram, 256)}
	_ = s.conn.SetReadBuffer(1 << 20)    // best effort: more room to ride out a flood
	_ = s.conn.SetWriteBuffer(208 << 10) // the most that a stock Linux grants, and doubles: for the moment when many targets die together
	return s, nil
}

// Close closes the port.
func (s *Socket) Close() error { return s.conn.Close() }

// Endpoint returns where others can reach this socket now.
func (s *Socket) Endpoint() (netip.AddrPort, error) {
	return s.address.Endpoint(s.conn.LocalAddr().(*net.UDPAddr).AddrPort())
}

// Addressing says which address to announce: the one that is set, or else the socket's own, or else one that is found.
type Addressing struct {
	Set  netip.Addr
	Find func() (netip.Addr, error)
}

// Endpoint returns where others can reach a socket that listens at local.
func (a Addressing) Endpoint(local netip.AddrPort) (netip.AddrPort, error) {
	address := cmp.Or(a.Set, local.Addr()).Unmap()
	if !address.IsValid() || address.IsUnspecified() {
		var err error
		if address, err = a.Find(); err != nil {
			return local, fmt.Errorf("%w: %w", ErrNoAddress, err)
		}
	}
	endpoint := netip.AddrPortFrom(address.Unmap(), local.Port())
	if !wire.Probeable(endpoint) {
		return local, fmt.Errorf("%w: %s is not a unicast address", ErrNoAddress, address)
	}
	return endpoint, nil
}

// awaitMove returns when the endpoint has become another. Having none for a while is no move.
func (s *Socket) awaitMove(ctx context.Context, from netip.AddrPort) error {
	if s.address.Set.IsValid() {
		<-ctx.Done()
		return ctx.Err()
	}
	every := time.NewTicker(2 * time.Second)
	defer every.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-every.C:
			if now, err := s.Endpoint(); err == nil && now != from {
				return errMoved
			}
		}
	}
}

func (s *Socket) read(overflowed func()) {
	buffer := make([]byte, wire.MaxPacket+1) // one more, so that a larger packet shows
	for {
		n, from, err := s.conn.ReadFromUDPAddrPort(buffer)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // Windows reports a refused or oversized datagram here
		case len(s.inbox) == cap(s.inbox):
			overflowed()
			runtime.Gosched() // on one core, a flood would otherwise keep the loop from the queue
		default:
			s.inbox <- datagram{netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), bytes.Clone(buffer[:n])}
		}
	}
}

func (s *Socket) send(to netip.AddrPort, packet []byte) error {
	// A full send buffer, as behind an unanswered ARP, must not hold up the loop.
	_ = s.conn.SetWriteDeadline(time.Now().Add(20 * time.Millisecond))
	_, err := s.conn.WriteToUDPAddrPort(packet, to)
	_ = s.conn.SetWriteDeadline(time.Time{}) // or its timer would wake the process
	return err
}

// maxPacket is the largest payload that the link carries whole, or zero,
// which turns padding off, if no interface has this address.
func maxPacket(link *discovery.Link, address netip.Addr) int {
	const udp, ipv4, ipv6 = 8, 20, 40
	if link == nil {
		return 0
	}
	header := udp + ipv6
	if address.Is4() {
		header = udp + ipv4
	}
	return min(link.MTU()-header, wire.MaxPacket)
}
