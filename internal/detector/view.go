package detector

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// PeerView is what this prober knows of one peer, with no help from a controller.
type PeerView struct {
	Contact wire.Contact
	State   membership.State
	// Ready means that work can be sent there: it is ACTIVE with enough confidence
	// and, where there are only two peers, each holds proof of the other.
	Ready bool
	// Active is true in the active view, and false in the passive one.
	Active    bool
	Factors   membership.Factors
	Witnesses int
	Backend   membership.Backend
	// FoundBy is how an external peer's address came to be known.
	FoundBy membership.Route
	// Link is nil unless this prober is probing the peer itself.
	Link *LinkView
}

// LinkView is what this prober measures of one target.
type LinkView struct {
	Status membership.Status
	RTT    time.Duration
	// Loss is a percentage of attempts.
	Loss int
	// Window is the silence that this target is allowed, and TimeToSuspect what is left of it.
	Window, TimeToSuspect time.Duration
	// Regular is false for a passing check.
	Regular bool
	// ConnectionsFail is true if new connections to the target get no reply, whichever end is at fault.
	ConnectionsFail bool
}

// Peers returns both views, by name.
func (d *Detector) Peers(now time.Time) []PeerView {
	var views []PeerView
	for _, e := range d.table.entries {
		if !e.listed {
			continue
		}
		a := d.assess(now, e)
		v := PeerView{
			Contact: e.contact, State: a.state, Active: e.active && a.state == membership.Active, FoundBy: e.route,
			Factors: a.factors, Witnesses: a.witnesses, Backend: membership.Backend{State: membership.BackendUnknown},
			Ready: d.config.Scoring.Sufficient(a.factors) && (len(d.table.entries) > 1 || !d.config.Gossip || d.isMutuallyProven(now, e)),
		}
		if a.answer != nil {
			v.Backend = a.answer.Backend.Bounded()
		}
		if l := e.link; l != nil {
			v.Link = &LinkView{
				Status: l.status(), RTT: l.quality.rtt, Loss: l.quality.loss(), Regular: l.role != check, ConnectionsFail: l.connections.isExhausted(),
				Window: d.config.getFailureWindow(l.adaptiveThreshold.rounds(now, &d.config)),
			}
			if a.state == membership.Active && len(l.proof) > 0 {
				v.Link.TimeToSuspect = max(v.Link.Window-now.Sub(l.provenAt), 0)
			}
		}
		views = append(views, v)
	}
	slices.SortFunc(views, func(a, b PeerView) int { return cmp.Compare(a.Contact.Name, b.Contact.Name) })
	return views
}
