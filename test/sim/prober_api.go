package sim

import (
	"errors"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

var errNoAPI = errors.New("no API server")

// request is one request of a prober. It is committed even if the sender has died meanwhile. Without a path it hangs, then fails.
func (a *API) request(n *Node, p *process, kind weight, commit func(), reply func(now time.Time, ok bool)) {
	w := a.world
	fail := func() { n.call(p, func(now time.Time) { reply(now, false) }) }
	if !a.isReachableFrom(n) {
		w.After(w.between(0, 6*time.Second), fail)
		return
	}
	w.After(a.getLatency(true), func() {
		a.queue.join(kind, func() {
			if !a.down {
				commit()
			}
			ok := a.isReachableFrom(n)
			n.call(p, func(now time.Time) { reply(now, ok) })
		}, fail)
	})
}

func (a *API) announce(n *Node, p *process) {
	a.request(n, p, writing, func() {
		if n.process != p || p.id.Epoch > 0 { // it lost the race for the resourceVersion, or this is a retry
			return
		}
		a.world.recordHistory()
		a.Writes.Heartbeats++
		n.announcedEndpoint = n.endpoint
		peer := a.updatePeerSpec(n, func(spec *v1alpha1.PeerSpec) {
			announcement := wire.Announcement{
				Peer:     wire.ID{Name: n.Name, Epoch: membership.Epoch(spec.EndpointEpoch + 1)},
				Endpoint: n.endpoint, Key: p.key.Public(), WatchesRound: p.watchesRound,
			}
			*spec = convert.Announce(*spec, announcement, wire.Seal(p.key, announcement))
		})
		p.id = wire.ID{Name: n.Name, UID: membership.UID(peer.UID), Epoch: membership.Epoch(peer.Spec.EndpointEpoch)}
	}, func(_ time.Time, ok bool) {
		if !ok {
			a.world.After(time.Second, func() { a.announce(n, p) })
			return
		}
		n.startDetector(p)
		n.SetPod(evaluator.PodRunning)
		a.notifyProber(n)
		a.sendRound(n)
	})
}

func (a *API) startWrite(n *Node, p *process, write detector.Write) {
	a.request(n, p, writing, func() {
		if !n.byzantine.suppressesWrite(write) {
			a.storeWrite(n, write)
		}
	}, func(now time.Time, ok bool) { p.driver.FinishWrite(now, write, ok) })
}

func (a *API) storeWrite(n *Node, write detector.Write) {
	if write.Report == nil {
		a.Writes.Heartbeats++
		if a.peers[string(n.Name)] != nil {
			a.updatePeerSpec(n, func(spec *v1alpha1.PeerSpec) { spec.Heartbeat = write.Signed })
		}
		return
	}
	a.Writes.Reports++
	var proxy convert.ProxyWrite
	if write.ChainDepth > 0 {
		proxy = convert.ProxyWrite{Writer: n.Name, ChainDepth: write.ChainDepth}
	}
	r := write.Report
	spec := convert.ObservationSpec(r, write.Signed, proxy)
	o := &v1alpha1.PeerObservation{Name: spec.ObjectName()}
	if stored := a.observations[o.Name]; stored != nil {
		*o = *stored
	}
	o.Spec = spec
	o.Generation++
	put(a, a.observations, o, getObservationWatch)
	a.world.trace("%s writes %s>%s %s %s streak=%d clean=%t large=%t tcp=%s nonce=%d", n.Label, r.Observer.Name, r.Target.Name,
		r.Status, r.Route, r.Streak, r.Clean, r.LargeLost, r.TCP, r.Verification%1000)
}

func (a *API) startLookup(n *Node, p *process, name membership.Name) {
	var found *wire.Contact
	a.request(n, p, reading, func() {
		if peer := a.peers[string(name)]; peer != nil {
			found = convert.DecodeAcceptedContact(peer)
		}
	}, func(now time.Time, ok bool) {
		if ok {
			p.driver.FinishLookup(now, name, found, nil)
		} else {
			p.driver.FinishLookup(now, name, nil, errNoAPI)
		}
	})
}

// sendToProber is one of a prober's watches.
func (a *API) sendToProber(n *Node, deliver func(now time.Time, p *process)) {
	p := n.process
	a.world.After(a.world.between(time.Millisecond, 10*time.Millisecond), func() {
		n.call(p, func(now time.Time) {
			if p.isProbing() && a.isReachableFrom(n) {
				deliver(now, p)
			}
		})
	})
}

// notifyProber is a prober's watch of its own Peer.
func (a *API) notifyProber(n *Node) {
	if n.external {
		return
	}
	a.sendToProber(n, func(now time.Time, p *process) {
		if peer := a.peers[string(n.Name)]; peer == nil || membership.UID(peer.UID) != p.id.UID {
			n.Start()
		} else {
			p.driver.Assign(now, n.status.Assignment)
		}
	})
}

// sendRound is a prober's watch of the verification round.
func (a *API) sendRound(n *Node) {
	a.sendToProber(n, func(now time.Time, p *process) {
		if p.watchesRound && !a.roundUnreadable {
			p.driver.SetRound(now, a.world.round)
		}
	})
}

func (w *World) setRound(round wire.Round) {
	w.trace("round of %d suspects", len(round))
	w.round = round
	for _, n := range w.Nodes {
		w.API.sendRound(n)
	}
}

// reconnect opens each of a prober's two watches again, after a back-off of its own.
func (a *API) reconnect(n *Node) {
	if w := a.world; !w.Standalone && !n.external {
		w.After(w.between(0, time.Second), func() { a.notifyProber(n) })
		w.After(w.between(0, time.Second), func() { a.sendRound(n) })
	}
}
