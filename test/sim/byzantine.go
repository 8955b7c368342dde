package sim

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Behaviour is one way for a node to misbehave. It holds its own key and its own
// objects, as the admission policy allows, and no other's.
type Behaviour string

// The behaviours.
const (
	// ReportFailure writes a clean failure report on each live target, anew every other second.
	ReportFailure Behaviour = "report-failure"
	// ReportSuccess reports each dead target REACHABLE, with the last proof that it holds.
	ReportSuccess Behaviour = "report-success"
	// Deliver reports that each target is silent over UDP and responds over TCP.
	Deliver Behaviour = "deliver"
	// Replay writes its own old reports again.
	Replay Behaviour = "replay"
	// Forge carries failure reports in other witnesses' names.
	Forge Behaviour = "forge"
	// Leap claims a huge epoch for its targets and itself.
	Leap Behaviour = "leap"
	// Tamper alters, delays and repeats the gossip that it passes on or carries.
	Tamper Behaviour = "tamper"
	// Reflect sends every gossip packet that it gets back out, at the lowest depth.
	Reflect Behaviour = "echo"
)

type byzantine struct {
	node       *Node
	behaviours []Behaviour
	proofs     map[membership.Name]wire.Signed
	old        []detector.Write
	sequence   int64
	turn       int
}

// Misbehave makes a node lie until Heal.
func (n *Node) Misbehave(behaviours ...Behaviour) {
	n.world.recordHistory()
	n.byzantine = &byzantine{node: n, behaviours: behaviours, proofs: map[membership.Name]wire.Signed{}, sequence: 1 << 40}
	n.byzantine.act()
}

func (l *byzantine) has(behaviour Behaviour) bool {
	return l != nil && slices.Contains(l.behaviours, behaviour)
}

func (l *byzantine) receiving(packet []byte) {
	p, err := wire.Parse(packet)
	if l == nil || err != nil {
		return
	}
	n := l.node
	if a, err := wire.Peek[wire.Answer](p.Payload); p.Kind == wire.KindAnswer && err == nil && a.Challenge.Observer == n.Name {
		l.proofs[a.Target.Name] = p.Payload
	}
	if entries, err := wire.Decode[wire.Gossip](p.Payload); p.Kind == wire.KindGossip && err == nil && l.has(Reflect) {
		for i := range entries {
			entries[i].ChainDepth = 1
		}
		for _, v := range n.View() {
			if other := n.world.byName[v.Contact.Name]; v.Active && other.byzantine == nil {
				n.world.send(n, v.Contact.Endpoint, entries.Packet().Append(nil, 0))
			}
		}
	}
}

func (l *byzantine) sending(packet []byte) []byte {
	p, err := wire.Parse(packet)
	if !l.has(Tamper) || err != nil || p.Kind != wire.KindGossip {
		return packet
	}
	entries, _ := wire.Decode[wire.Gossip](p.Payload)
	for i, r := range entries {
		entries[i] = wire.GossipEntry{ChainDepth: 1, Report: l.invert(r.Report)}
	}
	return entries.Packet().Append(nil, 0)
}

// invert turns a report into its opposite, and signs it with the only key that the Byzantine node has.
func (l *byzantine) invert(signed wire.Signed) wire.Signed {
	r, _ := wire.Peek[wire.Report](signed)
	if r.Status.For() {
		r.Status, r.Clean, r.Streak = membership.StatusTimeout, true, 3
	} else {
		r.Status = membership.StatusReachable
	}
	r.Sequence++
	return wire.Seal(l.node.process.key, r)
}

// suppressesWrite reports whether the Byzantine node keeps back a write that its honest code asked for.
func (l *byzantine) suppressesWrite(write detector.Write) bool {
	switch {
	case l == nil || write.Report == nil || l.node.process == nil:
		return false
	case write.ChainDepth > 0 && l.has(Tamper):
		late, w := write, l.node.world
		w.After(time.Minute, func() { l.store(late) })
		write.Signed = l.invert(write.Signed)
		l.store(write)
		return true
	}
	l.old = append(l.old, write)
	return l.has(ReportFailure) || l.has(ReportSuccess) || l.has(Deliver)
}

func (l *byzantine) store(write detector.Write) {
	if n := l.node; n.byzantine == l && n.world.API.isReachableFrom(n) {
		n.world.API.storeWrite(n, write)
	}
}

func (l *byzantine) act() {
	n := l.node
	if n.byzantine != l {
		return
	}
	n.world.After(time.Second, l.act)
	if !n.process.isProbing() || n.frozen {
		return
	}
	l.turn++
	for _, target := range n.Status().Assignment.Targets {
		l.about(target)
	}
	if l.has(Replay) && len(l.old) > 1 {
		n.world.After(300*time.Millisecond, func() { l.store(l.old[n.world.rand.IntN(len(l.old)-1)]) })
	}
}

func (l *byzantine) about(target wire.Contact) {
	n := l.node
	l.sequence++
	r := wire.Report{
		Observer: n.process.id, Target: target.ID, Sequence: l.sequence, Time: membership.Stamp(n.now().UnixMicro()),
		Status: membership.StatusTimeout, Route: membership.RouteDirect, Streak: 9, Clean: true,
		Verification: target.Verification, Proof: l.proofs[target.Name], TCP: membership.TCPNoReply,
	}
	write := func(r wire.Report, depth int, delay time.Duration) {
		signed := wire.Seal(n.process.key, r)
		n.world.After(delay, func() { l.store(detector.Write{Report: &r, Signed: signed, ChainDepth: depth}) })
	}
	if l.has(Forge) {
		for _, witness := range n.world.byName[target.Name].Status().Assignment.Witnesses {
			if forged := r; witness.Name != n.Name {
				forged.Observer = witness.ID
				write(forged, 1, 0)
			}
		}
	}
	if leap := r; l.has(Leap) {
		leap.Target.Epoch = 1 << 50
		write(leap, 0, 500*time.Millisecond)
		leap.Target, leap.Observer.Epoch = target.ID, 1<<50
		write(leap, 0, 700*time.Millisecond)
	}
	if l.has(Deliver) {
		r.TCP = membership.TCPResponded
		write(r, 0, 0)
	}
	if l.has(ReportFailure) || l.has(ReportSuccess) {
		dead := n.world.byName[target.Name].process == nil
		if dead && l.has(ReportSuccess) || !dead && (!l.has(ReportFailure) || l.turn%4 == 0) {
			r.Status = membership.StatusReachable
		}
		write(r, 0, 0)
	}
}
