package clitest

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/prober"
)

const maxPacket = 1422

// Packet is what a fault sees of a datagram.
type Packet struct {
	From, To string
	Size     int
}

// Touches reports whether a peer is the packet's source or its destination.
func (p Packet) Touches(name string) bool { return p.From == name || p.To == name }

// Large reports whether the packet is padded to the MTU.
func (p Packet) Large() bool { return p.Size > maxPacket-100 }

// Fault is what is wrong with the network. The zero value is nothing.
type Fault struct {
	Drop func(Packet) bool
	// APIDisconnected lists the peers that cannot write to the API server.
	APIDisconnected []string
}

// faultyStore fails the writes of a peer that the current fault disconnects.
type faultyStore struct {
	prober.Store
	name  string
	fault *atomic.Pointer[Fault]
}

func (s faultyStore) Write(ctx context.Context, write detector.Write) error {
	if fault := s.fault.Load(); fault != nil && slices.Contains(fault.APIDisconnected, s.name) {
		return errors.New("the fault disconnects this peer from the API server")
	}
	return s.Store.Write(ctx, write)
}
