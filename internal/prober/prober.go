// Package prober puts a socket, a clock and a store around the detector.
package prober

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Store is where a prober gets its epoch and its targets, and leaves its reports.
type Store interface {
	// Announce claims a new epoch for an endpoint. It keeps trying until the context ends.
	Announce(ctx context.Context, endpoint netip.AddrPort) (wire.ID, wire.Signer, error)
	// Trusted returns the peers that an operator listed, for a prober that has no controller.
	Trusted() []wire.Contact
	// Follow passes each change to follower, and returns the cause when the epoch is lost.
	Follow(ctx context.Context, id wire.ID, follower Follower) error
	Write(ctx context.Context, w detector.Write) error
	// Lookup returns a peer's accepted identity, or nil if it has none.
	Lookup(ctx context.Context, name membership.Name) (*wire.Contact, error)
}

// Follower receives what the controller publishes. Its functions may be called concurrently.
type Follower struct {
	OnAssignment func(wire.Assignment)
	OnRound      func(wire.Round)
}

// ErrSuperseded is Follow's error when another process has announced a higher epoch.
var ErrSuperseded = errors.New("another prober announced a higher epoch for this peer")

var errMoved = errors.New("this machine's address changed")

// standBack keeps two probers of one peer from trading epochs. The loser is most often a pod that is ending.
const standBack = 30 * time.Second

// Prober runs one detector for each epoch.
type Prober struct {
	config detector.Config
	socket *Socket
	store  Store
	log    *slog.Logger
	mdns   bool
	// tcpCheck is set before Run.
	tcpCheck TCPCheck

	// loggedPeers belongs to the loop.
	loggedPeers map[membership.Name]loggedPeer

	metrics *metrics
	backend atomic.Pointer[membership.Backend]
	// clusterIPResult and dnsResult each hold a membership.CheckResult.
	clusterIPResult, dnsResult atomic.Uint32
	session                    atomic.Pointer[session]
}

// New returns a prober that has yet to announce itself.
func New(config detector.Config, socket *Socket, store Store, mdns bool, log *slog.Logger) *Prober {
	p := &Prober{config: config, socket: socket, store: store, log: log, mdns: mdns, loggedPeers: map[membership.Name]loggedPeer{}}
	p.metrics = newMetrics(p)
	p.backend.Store(&membership.Backend{State: membership.BackendUnknown})
	return p
}

// EnableTCPCheck must be called before Run and Handler.
func (p *Prober) EnableTCPCheck(check TCPCheck) { p.tcpCheck = check }

// SetBackend changes what this prober's answers say. It never waits for a probe, nor a probe for it.
func (p *Prober) SetBackend(b membership.Backend) { p.backend.Store(&b) }

// SetClusterIPResult changes what this prober's answers say of its node's Service rules.
func (p *Prober) SetClusterIPResult(result membership.CheckResult) {
	p.clusterIPResult.Store(uint32(result))
}

// SetDNSResult changes what this prober's answers say of cluster DNS.
func (p *Prober) SetDNSResult(result membership.CheckResult) { p.dnsResult.Store(uint32(result)) }

// Run probes until the context ends.
func (p *Prober) Run(ctx context.Context) error {
	go p.socket.read(p.metrics.overflowed)
	waiting := false
	for {
		err := p.runEpoch(ctx)
		if ctx.Err() != nil {
			return nil
		}
		pause := time.Duration(0)
		switch {
		case errors.Is(err, ErrSuperseded):
			pause = standBack
		case errors.Is(err, ErrNoAddress):
			pause = time.Second
		case errors.As(err, new(Fatal)):
			return err
		}
		if !waiting || !errors.Is(err, ErrNoAddress) { // a laptop may be off the network for days
			p.log.Warn("Announcing again", "because", err, "after", pause)
		}
		waiting = errors.Is(err, ErrNoAddress)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// Fatal is a Store's error that trying again cannot mend.
type Fatal struct{ error }

// NewFatal marks an error as one that ends the prober.
func NewFatal(err error) error { return Fatal{err} }

func (p *Prober) runEpoch(ctx context.Context) error {
	endpoint, err := p.socket.Endpoint()
	if err != nil {
		return err
	}
	id, signer, err := p.store.Announce(ctx, endpoint)
	if err != nil {
		return err
	}
	p.log.Info("Announced", "peer", id.Name, "epoch", id.Epoch, "endpoint", endpoint)

	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s := p.newSession(ctx, id, signer, endpoint)
	p.session.Store(s)
	defer p.session.Store(nil)
	go func() {
		end(p.store.Follow(ctx, id, Follower{
			OnAssignment: func(a wire.Assignment) { s.do(func(now time.Time) { s.detector.Assign(now, a) }) },
			OnRound:      func(round wire.Round) { s.do(func(now time.Time) { s.detector.SetRound(now, round) }) },
		}))
	}()
	go func() { end(p.socket.awaitMove(ctx, endpoint)) }()
	s.run()
	return context.Cause(ctx)
}
