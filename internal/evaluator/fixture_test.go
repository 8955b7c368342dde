package evaluator_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

const (
	// subject is the peer that most tests are about.
	subject membership.Name = "n0"

	up    = membership.StatusReachable
	down  = membership.StatusTimeout
	lossy = membership.StatusDegraded

	stepDuration = 100 * time.Millisecond
)

// fixture is an evaluator, its store, and peers n0, n1, ... that write only what a test tells them to.
type fixture struct {
	*evaluator.Evaluator
	Gomega
	now          time.Time
	view         evaluator.View
	watchesRound bool
	keys         map[membership.Name]wire.Key
	sequence     int64

	// statuses and nonces hold the latest that the evaluator asked to write.
	statuses map[membership.Name]evaluator.Status
	nonces   map[membership.Name]membership.VerificationNonce
	round    wire.Round
	// unwritable is a peer whose status cannot be stored.
	unwritable                        membership.Name
	watchesLost                       bool
	statusWriteCount, roundWriteCount int
}

func newFixture(t *testing.T, size int) *fixture { return startFixture(t, size, true) }

// newFixtureWithoutRound has probers that get their nonces in their statuses, so that a test can withhold one from a single prober.
func newFixtureWithoutRound(t *testing.T, size int) *fixture { return startFixture(t, size, false) }

func startFixture(t *testing.T, size int, watchesRound bool) *fixture {
	f := &fixture{
		Gomega: NewWithT(t), now: time.Unix(1e9, 0), watchesRound: watchesRound, keys: map[membership.Name]wire.Key{},
		statuses: map[membership.Name]evaluator.Status{}, nonces: map[membership.Name]membership.VerificationNonce{},
	}
	f.startEvaluator()
	for i := range size {
		f.addPeer(getName(i))
	}
	f.run(time.Second)
	return f
}

func getName(index int) membership.Name { return membership.Name(fmt.Sprint("n", index)) }

func (f *fixture) startEvaluator() {
	f.Evaluator = evaluator.New(f.now, evaluator.DefaultConfig(),
		evaluator.Dependencies{Verify: wire.Ed25519, Rand: rand.New(rand.NewPCG(uint64(f.now.Unix()), 0)), Budget: flowcontrol.NewBudget()})
}

// changeLeader replaces the evaluator with one that knows only the stored round, statuses and announcements.
func (f *fixture) changeLeader() {
	f.startEvaluator()
	f.Handle(f.now, evaluator.RoundStored{Round: f.round})
	for name := range f.keys {
		f.Handle(f.now, evaluator.PeerStored{Name: name, UID: membership.UID(name), Status: f.statuses[name]})
		f.announce(name, f.statuses[name].Epoch)
	}
}

func (f *fixture) handle(event evaluator.Event) *membership.Rejection {
	return f.Handle(f.now, event).Rejection
}

func (f *fixture) addPeer(name membership.Name) {
	f.keys[name] = wire.NewKey()
	f.Handle(f.now, evaluator.PeerStored{Name: name, UID: membership.UID(name)})
	f.announce(name, 1)
}

func (f *fixture) announce(name membership.Name, epoch membership.Epoch) {
	key := f.keys[name]
	f.Expect(f.handle(evaluator.AnnouncementStored{Name: name, Signed: wire.Seal(key, wire.Announcement{
		Peer: wire.ID{Name: name, Epoch: epoch}, Key: key.Public(), Endpoint: netip.MustParseAddrPort("[::1]:7947"), WatchesRound: f.watchesRound,
	})})).To(Succeed())
}

func (f *fixture) getStatus(name membership.Name) evaluator.Status { return f.statuses[name] }

func (f *fixture) getState() membership.State { return f.statuses[subject].State }

func (f *fixture) getEvidence() evaluator.Evidence { return f.view.GetEvidence(f.now, subject) }

func (f *fixture) getID(name membership.Name) wire.ID {
	return wire.ID{Name: name, UID: membership.UID(name), Epoch: f.statuses[name].Epoch}
}

func (f *fixture) getWitnesses(name membership.Name) (names []membership.Name) {
	for _, witness := range f.statuses[name].Assignment.Witnesses {
		names = append(names, witness.Name)
	}
	return names
}

// run lets time pass with an API server that answers, and stores every write at once.
func (f *fixture) run(duration time.Duration) {
	for end := f.now.Add(duration); f.now.Before(end); {
		f.now = f.now.Add(stepDuration)
		if f.watchesLost {
			f.Handle(f.now, evaluator.WatchesLost{})
		} else {
			f.Handle(f.now, evaluator.APIAnswered{})
		}
		for writes := f.getWrites(); len(writes) > 0; writes = f.getWrites() {
			for _, write := range writes {
				f.store(write)
			}
		}
	}
}

func (f *fixture) getWrites() []evaluator.Write {
	ready := f.Ready(f.now)
	f.view = ready.View
	return ready.Writes
}

func (f *fixture) store(write evaluator.Write) {
	stored := true
	switch w := write.(type) {
	case *evaluator.StatusWrite:
		if nonce := w.Status.Assignment.Verification; nonce != f.statuses[w.Name].Assignment.Verification {
			f.nonces[w.Name] = nonce
		}
		f.statuses[w.Name] = w.Status
		f.statusWriteCount++
		stored = w.Name != f.unwritable
	case *evaluator.RoundWrite:
		for _, suspect := range w.Round {
			f.nonces[suspect.Name] = suspect.Nonce
		}
		f.round = w.Round
		f.roundWriteCount++
	}
	f.Advance(f.now, write, stored)
}

// repeat calls write every half second, as probers that acknowledge every nonce would.
func (f *fixture) repeat(duration time.Duration, write func()) {
	for end := f.now.Add(duration); f.now.Before(end); f.run(500 * time.Millisecond) {
		write()
	}
}

func (f *fixture) newReport(observer, target membership.Name, status membership.Status, streak int32, edits ...func(*wire.Report)) wire.Signed {
	f.sequence++
	stamp, nonce := membership.Stamp(f.now.UnixMicro()+f.sequence), f.nonces[target]
	report := wire.Report{
		Observer: f.getID(observer), Target: f.getID(target), Sequence: f.sequence, Time: stamp,
		Status: status, Route: membership.RouteDirect, Streak: streak, Clean: status.Against(), Verification: nonce,
	}
	if status.For() {
		report.Proof = wire.Seal(f.keys[target], wire.Answer{Target: report.Target, Time: stamp, Challenge: wire.Challenge{Observer: observer, Verification: nonce}})
	}
	for _, edit := range edits {
		edit(&report)
	}
	return wire.Seal(f.keys[observer], report)
}

func (f *fixture) writeReport(observer, target membership.Name, status membership.Status, streak int32, edits ...func(*wire.Report)) *membership.Rejection {
	return f.handle(evaluator.ReportStored{Signed: f.newReport(observer, target, status, streak, edits...)})
}

func setUnclean(r *wire.Report) { r.Clean = false }

// delayBy stamps a report as if it had been in flight for delay.
func delayBy(delay time.Duration) func(*wire.Report) {
	return func(r *wire.Report) { r.Time -= membership.Stamp(delay.Microseconds()) }
}

// writeReports has one observer report the same status, not clean, for several targets.
func (f *fixture) writeReports(observer membership.Name, status membership.Status, targets ...membership.Name) {
	for _, target := range targets {
		f.Expect(f.writeReport(observer, target, status, 3, setUnclean)).To(Succeed())
	}
}

// reportOnSubject has the first witnessCount witnesses of the subject write the same report.
func (f *fixture) reportOnSubject(witnessCount int, status membership.Status, streak int32) evaluator.Status {
	for _, witness := range f.getWitnesses(subject)[:witnessCount] {
		f.Expect(f.writeReport(witness, subject, status, streak)).To(Succeed())
	}
	f.run(stepDuration)
	return f.getStatus(subject)
}

func (f *fixture) proveAll() *fixture {
	for target := range f.keys {
		for _, witness := range f.getWitnesses(target) {
			f.Expect(f.writeReport(witness, target, up, 2)).To(Succeed())
		}
	}
	f.run(time.Second)
	f.Expect(f.getStatus(subject).IsReady()).To(BeTrue())
	return f
}

// writeHeartbeat acknowledges a peer's own nonce.
func (f *fixture) writeHeartbeat(name membership.Name) {
	f.sequence++
	heartbeat := wire.Heartbeat{Peer: f.getID(name), Time: membership.Stamp(f.now.UnixMicro() + f.sequence), Verification: f.nonces[name]}
	f.Expect(f.handle(evaluator.HeartbeatStored{Name: name, Signed: wire.Seal(f.keys[name], heartbeat)})).To(Succeed())
}

func mapNames[T any](names []membership.Name, get func(membership.Name) T) (values []T) {
	for _, name := range names {
		values = append(values, get(name))
	}
	return values
}
