package prober

import (
	"math"
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Table is the body of GET /v1/peers. Fields may be added; none is renamed or removed.
type Table struct {
	Self  Member `json:"self"`
	Peers []Peer `json:"peers"`
}

// Member is what a peer says of itself.
type Member struct {
	Name  membership.Name  `json:"name"`
	Epoch membership.Epoch `json:"epoch"`
	// Endpoint and Address, which is its host alone, are absent until an external peer is found.
	Endpoint netip.AddrPort    `json:"endpoint,omitzero"`
	Address  netip.Addr        `json:"address,omitzero"`
	Outside  bool              `json:"outside"`
	Backend  *v1alpha1.Backend `json:"backend"`
}

// View is one of the two tiers of the table.
type View string

// The views.
const (
	ViewActive  View = "active"
	ViewPassive View = "passive"
)

// Peer is what this prober makes of another.
type Peer struct {
	Member
	State      membership.State `json:"state"`
	Ready      bool             `json:"ready"`
	View       View             `json:"view"`
	Confidence float64          `json:"confidence"`
	Witnesses  int              `json:"witnesses"`
	FoundBy    membership.Route `json:"foundBy,omitempty"`
	// Measured is nil, and its fields absent, unless this prober is probing the peer itself.
	*Measured
}

// Measured is what this prober's own challenges show.
type Measured struct {
	DirectStatus  membership.Status `json:"directStatus"`
	TimeToSuspect float64           `json:"timeToSuspectSeconds"`
	RoundTrip     float64           `json:"roundTripSeconds"`
	Loss          int               `json:"lossPercent"`
}

func member(id wire.ID, at netip.AddrPort, b membership.Backend) Member {
	return Member{Name: id.Name, Epoch: id.Epoch, Endpoint: at, Address: at.Addr(), Outside: id.IsExternal(), Backend: convert.EncodeBackend(b)}
}

// table reports false if there is no epoch just now. Only the copying is done in the loop.
func (p *Prober) table() (Table, bool) {
	var views []detector.PeerView
	s := p.session.Load()
	if s == nil || !s.do(func(now time.Time) { views = s.detector.Peers(now) }) {
		return Table{}, false
	}
	t := Table{Self: member(s.id, s.endpoint, p.backend.Load().Bounded()), Peers: make([]Peer, 0, len(views))}
	for _, v := range views {
		peer := Peer{
			Member: member(v.Contact.ID, v.Contact.Endpoint, v.Backend),
			State:  v.State, Ready: v.Ready, View: ViewPassive, Witnesses: v.Witnesses, FoundBy: v.FoundBy,
			Confidence: math.Round(v.Factors.Confidence()*1000) / 1000,
		}
		if v.Active {
			peer.View = ViewActive
		}
		if l := v.Link; l != nil {
			peer.Measured = &Measured{l.Status, seconds(l.TimeToSuspect), seconds(l.RTT), l.Loss}
		}
		t.Peers = append(t.Peers, peer)
	}
	return t, true
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }
