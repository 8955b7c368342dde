// Package proberpool runs many detectors in one process against a real API server. Their packets pass in memory, where a
// test can drop them, and are signed only when they are stored. A thousand of them therefore leave CPU for the API server.
package proberpool

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// timerResolution lets the timers that are due within it share one wake-up.
const timerResolution = 2 * time.Millisecond

// Packet is what a drop rule sees of a datagram.
type Packet struct {
	From, To membership.Name
	Size     int
}

// Pool runs all its probers on one goroutine, which delivers each packet before the next timer. A Pool that is short of
// CPU is then only late. With a goroutine each, its probers would miss each other's answers and report failures.
type Pool struct {
	ctx   context.Context
	calls chan func()
	// signers maps each wire.ID to its wire.Signer.
	signers sync.Map
	running sync.WaitGroup

	// Only the pool's goroutine uses the rest.
	members    []*member
	byEndpoint map[netip.AddrPort]*member
	shouldDrop func(Packet) bool
	// inTransit holds the packets that are not yet delivered, and buffer their bytes.
	inTransit []datagram
	buffer    []byte
	// deadline is no later than that of any member.
	deadline time.Time
}

// Prober describes one member of a Pool.
type Prober struct {
	Config   detector.Config
	Store    prober.Store
	Endpoint netip.AddrPort
	// MaxPacket is zero for a prober that sends no full-size packets.
	MaxPacket int
}

type member struct {
	ctx      context.Context
	name     membership.Name
	endpoint netip.AddrPort
	driver   detector.Driver
	deadline time.Time
}

type datagram struct {
	from, to *member
	data     []byte
}

// Start returns a Pool that runs until ctx ends.
func Start(ctx context.Context) *Pool {
	p := &Pool{ctx: ctx, calls: make(chan func(), 4096), byEndpoint: map[netip.AddrPort]*member{}}
	p.running.Go(p.run)
	return p
}

// Wait returns once the pool has stopped and none of its writes is in flight.
func (p *Pool) Wait() { p.running.Wait() }

// Add announces a prober, which runs until ctx ends.
func (p *Pool) Add(ctx context.Context, options Prober) error {
	id, signer, err := options.Store.Announce(ctx, options.Endpoint)
	if err != nil {
		return err
	}
	p.signers.Store(id, signer)
	m := &member{ctx: ctx, name: id.Name, endpoint: options.Endpoint}
	m.driver = detector.Driver{
		Detector: detector.New(time.Now(), options.Config, detector.Self{
			ID: id, Endpoint: m.endpoint, Signer: nullSigner{signer}, Verify: acceptAnySignature, Rand: wire.NewRand(), MaxPacket: options.MaxPacket,
			Send: func(to netip.AddrPort, packet []byte) error { p.send(m, to, packet); return nil },
		}),
		StartWrite: func(write detector.Write) {
			p.running.Go(func() {
				err := options.Store.Write(ctx, p.signWrite(id, write))
				p.post(m, func(now time.Time) { m.driver.FinishWrite(now, write, err == nil) })
			})
		},
		StartLookup: func(name membership.Name) {
			p.running.Go(func() {
				contact, err := options.Store.Lookup(ctx, name)
				p.post(m, func(now time.Time) { m.driver.FinishLookup(now, name, contact, err) })
			})
		},
	}
	p.post(m, func(time.Time) {
		m.driver.SetBackend(membership.Backend{State: membership.BackendNone})
		p.members = append(p.members, m)
		p.byEndpoint[m.endpoint] = m
	})
	p.running.Go(func() {
		_ = options.Store.Follow(ctx, id, prober.Follower{ // only the end of ctx ends it
			OnAssignment: func(a wire.Assignment) { p.post(m, func(now time.Time) { m.driver.Assign(now, a) }) },
			OnRound:      func(round wire.Round) { p.post(m, func(now time.Time) { m.driver.SetRound(now, round) }) },
		})
	})
	return nil
}

// SetDropRule takes nil for a network that loses nothing.
func (p *Pool) SetDropRule(shouldDrop func(Packet) bool) {
	p.enqueue(func() { p.shouldDrop = shouldDrop })
}

// SetBackend changes what a prober reports about its GPUs and models.
func (p *Pool) SetBackend(name membership.Name, backend membership.Backend) {
	p.enqueue(func() {
		for _, m := range p.members {
			if m.name == name {
				p.runMember(m, func(time.Time) { m.driver.SetBackend(backend) })
			}
		}
	})
}

func (p *Pool) enqueue(call func()) {
	select {
	case p.calls <- call:
	case <-p.ctx.Done():
	}
}

func (p *Pool) post(m *member, input func(now time.Time)) {
	p.enqueue(func() { p.runMember(m, input) })
}

func (p *Pool) send(from *member, endpoint netip.AddrPort, packet []byte) {
	if to := p.byEndpoint[endpoint]; to != nil && (p.shouldDrop == nil || !p.shouldDrop(Packet{from.name, to.name, len(packet)})) {
		p.buffer = append(p.buffer, packet...)
		p.inTransit = append(p.inTransit, datagram{from, to, p.buffer[len(p.buffer)-len(packet):]})
	}
}

func (p *Pool) run() {
	timer := time.NewTimer(0)
	for {
		select {
		case <-p.ctx.Done():
			return
		case call := <-p.calls:
			call()
		case <-timer.C:
			for range len(p.calls) {
				(<-p.calls)()
			}
			p.runTimers()
		}
		timer.Reset(time.Until(p.deadline.Add(timerResolution)))
	}
}

func (p *Pool) runTimers() {
	now := time.Now()
	p.deadline = now.Add(time.Second)
	p.members = slices.DeleteFunc(p.members, func(m *member) bool {
		switch {
		case m.deadline.After(now):
			p.lowerDeadline(m.deadline)
		case m.ctx.Err() != nil:
			delete(p.byEndpoint, m.endpoint)
			return true
		default:
			p.runMember(m, nil)
		}
		return false
	})
}

func (p *Pool) lowerDeadline(deadline time.Time) {
	if deadline.Before(p.deadline) {
		p.deadline = deadline
	}
}

// runMember also delivers the packets that input causes, and those that they cause.
func (p *Pool) runMember(m *member, input func(now time.Time)) {
	p.runDriver(m, input)
	for i := 0; i < len(p.inTransit); i++ {
		d := p.inTransit[i]
		p.runDriver(d.to, func(now time.Time) { d.to.driver.Receive(now, d.from.endpoint, d.data) })
	}
	p.inTransit, p.buffer = p.inTransit[:0], p.buffer[:0]
}

func (p *Pool) runDriver(m *member, input func(now time.Time)) {
	if m.ctx.Err() == nil {
		m.deadline = m.driver.Run(time.Now(), input)
		p.lowerDeadline(m.deadline)
	}
}
