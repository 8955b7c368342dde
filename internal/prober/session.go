package prober

import (
	"context"
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober/discovery"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// session is one epoch. Only its loop touches the detector.
type session struct {
	*Prober
	ctx      context.Context
	id       wire.ID
	endpoint netip.AddrPort
	detector detector.Driver
	finder   *discovery.Finder
	calls    chan func(time.Time)

	last, journalled time.Time
	appliedBackend   *membership.Backend
	failing          bool
}

func (p *Prober) newSession(ctx context.Context, id wire.ID, signer wire.Signer, endpoint netip.AddrPort) *session {
	now, link := time.Now(), discovery.LinkOf(endpoint.Addr())
	s := &session{Prober: p, ctx: ctx, id: id, endpoint: endpoint, last: now, calls: make(chan func(time.Time))}
	self := detector.Self{
		ID: id, Endpoint: endpoint, Signer: signer, Verify: wire.Ed25519, Rand: wire.NewRand(),
		Send: p.send, Congested: p.socket.congested, MaxPacket: maxPacket(link, endpoint.Addr()),
	}
	if p.tcpCheck.Port != 0 {
		self.Connect = s.startConnection
	}
	s.detector = detector.Driver{Detector: detector.New(now, p.config, self), StartWrite: s.startWrite, StartLookup: s.startLookup}
	if id.IsExternal() {
		s.detector.Trust(now, p.trusted())
	}
	s.startDiscovery(link)
	return s
}

func (p *Prober) send(to netip.AddrPort, packet []byte) error {
	err := p.socket.send(to, packet)
	if err != nil {
		p.metrics.unsent.Inc()
	}
	return err
}

// do runs f in the loop and waits for it. It reports false if the session ended first.
func (s *session) do(f func(now time.Time)) bool {
	done := make(chan struct{})
	select {
	case s.calls <- func(now time.Time) { f(now); close(done) }:
		<-done
		return true
	case <-s.ctx.Done():
		return false
	}
}

func (s *session) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var input func(time.Time) // nil runs the timers
		select {
		case <-s.ctx.Done():
			return
		case d := <-s.socket.inbox:
			input = func(now time.Time) { s.receive(now, d) }
		case input = <-s.calls:
		case <-timer.C:
			// An answer that has already arrived must not be counted as a miss.
			for range len(s.socket.inbox) {
				s.receive(s.now(), <-s.socket.inbox)
			}
		}
		deadline := s.detector.Run(s.now(), input)
		s.finder.Seek(s.detector.Lost())
		s.keepJournal()
		timer.Reset(time.Until(deadline))
	}
}

// now also passes on what changed since the last event.
func (s *session) now() time.Time {
	now := time.Now()
	// On Linux the monotonic clock stops in a suspend, so only the wall clock shows one.
	if now.Round(0).Sub(s.last.Round(0))-now.Sub(s.last) > time.Second {
		s.detector.Wake(now)
	}
	s.last = now
	if b := s.backend.Load(); b != s.appliedBackend {
		s.appliedBackend = b
		s.detector.SetBackend(*b)
	}
	s.detector.SetSelfChecks(membership.SelfChecks{ClusterIP: membership.CheckResult(s.clusterIPResult.Load()), DNS: membership.CheckResult(s.dnsResult.Load())})
	return now
}

func (s *session) receive(now time.Time, d datagram) {
	s.detector.Backlog(now, len(s.socket.inbox))
	s.metrics.received(s.detector.Receive(now, d.from, d.data))
}

func (s *session) startWrite(w detector.Write) {
	go func() {
		err := s.store.Write(s.ctx, w)
		s.do(func(now time.Time) { s.finishWrite(now, w, err) })
	}()
}

func (s *session) startLookup(name membership.Name) {
	go func() {
		contact, err := s.store.Lookup(s.ctx, name)
		s.do(func(now time.Time) { s.detector.FinishLookup(now, name, contact, err) })
	}()
}

func (s *session) finishWrite(now time.Time, w detector.Write, err error) {
	s.detector.FinishWrite(now, w, err == nil)
	s.metrics.wrote(err)
	switch {
	case err != nil && !s.failing:
		s.log.Warn("Cannot write; probing goes on", "error", err)
	case err == nil && s.failing:
		s.log.Info("Writing again")
	}
	s.failing = err != nil
}
