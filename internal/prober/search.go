package prober

import (
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober/discovery"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// startDiscovery lets this peer find lost ones and, if it is outside the cluster, be found.
func (s *session) startDiscovery(link *discovery.Link) {
	if !s.mdns || !link.Multicasts() {
		link = nil
	}
	s.finder = discovery.NewFinder(s.ctx, link, func(name membership.Name, at netip.AddrPort, route membership.Route) {
		s.do(func(time.Time) { s.detector.Try(name, at, route) })
	}, s.log)
	if link != nil && s.id.IsExternal() {
		if err := link.Advertise(s.ctx, s.id.Name, s.endpoint); err != nil {
			s.log.Warn("Cannot be found by mDNS", "error", err)
		}
	}
}

// loggedPeer is how a trusted peer last stood. It outlasts this prober's own epoch.
type loggedPeer struct {
	epoch    membership.Epoch
	endpoint netip.AddrPort
	state    membership.State
	ready    bool
}

// trusted is the trust list with what is known of each peer, so that a prober that moves need not find them again.
func (p *Prober) trusted() []wire.Contact {
	contacts := p.store.Trusted()
	for i, c := range contacts {
		contacts[i].Epoch, contacts[i].Endpoint = p.loggedPeers[c.Name].epoch, p.loggedPeers[c.Name].endpoint
	}
	return contacts
}

// keepJournal logs changes where there is no controller to make Events of them.
func (s *session) keepJournal() {
	if !s.id.IsExternal() || s.last.Sub(s.journalled) < time.Second/2 {
		return
	}
	s.journalled = s.last
	for _, v := range s.detector.Peers(s.last) {
		c := v.Contact
		if now := (loggedPeer{c.Epoch, c.Endpoint, v.State, v.Ready}); c.Endpoint.IsValid() && now != s.loggedPeers[c.Name] {
			s.loggedPeers[c.Name] = now
			s.log.Info("Peer changed", "peer", c.Name, "state", v.State, "ready", v.Ready, "endpoint", c.Endpoint, "epoch", c.Epoch)
		}
	}
}
