package evaluator

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
	"github.com/peerwatch/peerwatch/internal/evaluator/topology"
	"github.com/peerwatch/peerwatch/internal/evaluator/verification"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// peer is a vertex of the graph. The comment on each group names the file that writes it.
type peer struct {
	identity                           // roster.go
	session      session               // reports.go
	backend      membership.Backend    // reports.go
	selfChecks   membership.SelfChecks // reports.go
	links                              // witnesses.go
	analysis                           // analysis.go
	decision                           // transition.go
	status       statusRecord          // writes.go
	pod          proberPod             // kubelet.go
	lease        kubeletLease          // kubelet.go
	writeDelays  flowcontrol.DelayTracker
	verification verification.Verification
	reporter     verification.Reporter
}

type identity struct {
	// Contact has no Verification or PodAddress. An external peer's has no UID.
	wire.Contact
	// objectUID is the UID of the Peer.
	objectUID membership.UID
	zone      string
	external  bool
	// watchesRound is true if the prober has announced that it reads the verification round, and has missed no nonce in it.
	watchesRound bool
	// announcementError is why the latest announcement was rejected.
	announcementError string
}

// session is what a prober has written under its current epoch.
type session struct {
	startedAt time.Time
	clock     membership.Clock
	// replayGuards has one entry for each target.
	replayGuards map[membership.Name]*membership.ReplayGuard
	heartbeat    wire.Heartbeat
	heartbeatAt  time.Time
	// hasWritten is true once it has stored a report or a heartbeat itself.
	hasWritten                   bool
	backendStamp, selfCheckStamp membership.Stamp
}

func newSession(now time.Time) session {
	return session{startedAt: now, replayGuards: map[membership.Name]*membership.ReplayGuard{}}
}

type links struct {
	// index is the peer's position in Evaluator.peers, by which the topology package knows it.
	index int
	// in has a link from each witness, sorted by name, and out a link to each target.
	in, out []*link
	// watched is true for an external peer within the cluster's limit.
	watched      bool
	supplemental []membership.Name
	// unusable runs while the peer cannot serve as a witness, and replaced is true once its targets may get replacements.
	unusable timing.ConditionTimer
	replaced bool
}

type analysis struct {
	component       topology.Component
	outsideMajority timing.ConditionTimer
	votes           tally
	paths           pathState
}

type decision struct {
	machine          membership.Machine
	proven, degraded bool
	// proberFault is the reason of a demoted peer whose node is not at fault, and empty otherwise.
	proberFault v1alpha1.Reason
	// pathFault is the reason of a demoted peer that answers but fails one of pathChecks, and empty otherwise.
	pathFault v1alpha1.Reason
	// answeredSinceDemotion is true from a demoted peer's first current proof until no witness has one, old or current.
	answeredSinceDemotion bool
	// needsVerification is true for a demoted peer whose failure reports predate a restore.
	needsVerification bool
	// failingSince is when the first failure report of the current incident arrived.
	failingSince time.Time
	timers       decisionTimers
}

type decisionTimers struct {
	// solo runs while the peer has no witness, and proofReceived while a witness has a current proof.
	solo, proofReceived timing.ConditionTimer
	// lossy runs while its links are lossy and the others are not.
	lossy timing.ConditionTimer
	// faultContradicted runs while the evidence contradicts proberFault, or its absence.
	faultContradicted timing.ConditionTimer
}

func (d *decision) isActive() bool { return d.machine.State() == membership.Active }

func (d *decision) hasNodeFault() bool { return !d.isActive() && d.proberFault == "" }

func (p *peer) isReporting() bool { return p.reporter.IsReporting() }

// isMember reports whether the peer can be a witness and belong to a component.
func (p *peer) isMember() bool { return p.Epoch > 0 && !p.external }

func (p *peer) isUsableWitness() bool { return p.isReporting() && p.isActive() }

func (p *peer) isUnwatched() bool { return p.external && !p.watched }

// isSolo reports whether the peer has no witness left, so that its own signature is its proof.
func (p *peer) isSolo() bool {
	return p.votes.presentCount == 0 && p.session.hasWritten && p.isReporting()
}

// findLinkFrom returns nil if observer is not a witness of the peer.
func (p *peer) findLinkFrom(observer *peer) *link {
	if i := slices.IndexFunc(p.in, func(l *link) bool { return l.observer == observer }); i >= 0 {
		return p.in[i]
	}
	return nil
}

func countFunc[T any](values []T, matches func(T) bool) (count int) {
	for _, value := range values {
		if matches(value) {
			count++
		}
	}
	return count
}
