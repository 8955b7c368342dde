// Package adapter connects the evaluator to API objects. It turns each stored object into events, and each of the
// evaluator's results into an API write. It does no I/O and reads no clock, so the manager and the simulator both run it.
package adapter

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// Options configure an Adapter.
type Options struct {
	evaluator.Config
	NodeChecks NodeChecks
	// ProbersArePods is true if the caller passes the prober pods to OnPodUpdate.
	ProbersArePods bool
	// Standby makes Ready return no write before OnLeadershipAcquired.
	Standby bool
}

// Adapter keeps the objects that it is given, and neither it nor its caller may modify them. It is not safe for concurrent use.
//
// Each On method takes initial as true for an object that was stored before the adapter started. The caller must pass all
// of those before it first calls Ready: the round before the Peers, and the Peers before the PeerObservations.
type Adapter struct {
	options      Options
	dependencies evaluator.Dependencies
	evaluator    *evaluator.Evaluator

	peers        map[string]*v1alpha1.Peer
	nodes        map[string]*nodeRecord
	observations observationTable
	round        *v1alpha1.VerificationRound
	// overrideExpiries holds, by Peer name, when an override that is in force ends.
	overrideExpiries map[string]time.Time

	rejections    []*membership.Rejection
	conflictCount int
}

// New returns an Adapter that knows no object.
func New(now time.Time, options Options, dependencies evaluator.Dependencies) *Adapter {
	newEvaluator := evaluator.New
	if options.Standby {
		newEvaluator = evaluator.NewStandby
	}
	return &Adapter{
		options: options, dependencies: dependencies, evaluator: newEvaluator(now, options.Config, dependencies),
		peers: map[string]*v1alpha1.Peer{}, nodes: map[string]*nodeRecord{}, overrideExpiries: map[string]time.Time{},
		observations: observationTable{byName: map[string]*observationRecord{}, latest: map[evaluator.Pair]*observationRecord{}},
	}
}

// Object is an API object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Verb is the kind of a Write. Each but Create is guarded by the object's resourceVersion.
type Verb int

// The verbs.
const (
	UpdateStatus Verb = iota
	Create
	Update
	Delete
)

// Write is one API request.
type Write struct {
	Verb   Verb
	Object Object
	// PreviousStatus is set for a Peer.
	PreviousStatus *v1alpha1.PeerStatus

	// source is nil for a PeerObservation.
	source evaluator.Write
}

// Outcome is the result of a Write.
type Outcome struct {
	Stored bool
	// Conflict is true if the object had changed, or did or did not exist, contrary to the write.
	Conflict bool
	// Current is the response to a stored write, or the result of a read after a conflict. It is nil if the object does not exist.
	Current Object
}

// Ready is the work that the adapter has for its caller.
type Ready struct {
	// Writes must each be followed by Advance.
	Writes []Write
	// Deadline is when Ready must be called again, unless another method is called first.
	Deadline  time.Time
	Evaluated bool
	View      evaluator.View
	Flow      evaluator.FlowState
	// Rejections and ConflictCount cover the messages since the last call.
	Rejections    []*membership.Rejection
	ConflictCount int
}

// Ready takes the local time and the API server's.
func (a *Adapter) Ready(now, apiTime time.Time) Ready {
	a.expireOverrides(now)
	ready := Ready{Rejections: a.rejections, ConflictCount: a.conflictCount}
	a.rejections, a.conflictCount = nil, 0
	// A status that encodes to what is stored is acknowledged at once, which makes room for another.
	for acknowledged := true; acknowledged; {
		acknowledged = false
		results := a.evaluator.Ready(now)
		ready.Deadline, ready.View = results.Deadline, results.View
		ready.Evaluated = ready.Evaluated || results.Evaluated
		for _, pair := range results.ChangedPairs {
			a.observations.enqueue(now, a.observations.latest[pair])
		}
		for _, source := range results.Writes {
			if write, needed := a.newWrite(now, apiTime, source); needed {
				ready.Writes = append(ready.Writes, write)
			} else {
				a.evaluator.Advance(now, source, true)
				acknowledged = true
			}
		}
	}
	if write, due := a.startObservationWrite(now); due {
		ready.Writes = append(ready.Writes, write)
	}
	ready.Flow = a.evaluator.GetFlowState()
	return ready
}

func (a *Adapter) newWrite(now, apiTime time.Time, source evaluator.Write) (_ Write, needed bool) {
	if status, ok := source.(*evaluator.StatusWrite); ok {
		return a.newStatusWrite(now, apiTime, status)
	}
	round := &v1alpha1.VerificationRound{Name: v1alpha1.RoundName, Spec: convert.EncodeRound(source.(*evaluator.RoundWrite).Round)}
	if a.round == nil {
		return Write{Verb: Create, Object: round, source: source}, true
	}
	round.ObjectMeta = a.round.ObjectMeta
	return Write{Verb: Update, Object: round, source: source}, true
}

// Advance takes the outcome of a write. After a failure, a later call of Ready returns what must be written by then.
func (a *Adapter) Advance(now time.Time, write Write, outcome Outcome) {
	if write.source != nil {
		a.evaluator.Advance(now, write.source, outcome.Stored)
	}
	switch written := write.Object.(type) {
	case *v1alpha1.Peer:
		a.finishStatusWrite(now, written, outcome)
	case *v1alpha1.PeerObservation:
		a.finishObservationWrite(now, written, outcome)
	case *v1alpha1.VerificationRound:
		if current, _ := outcome.Current.(*v1alpha1.VerificationRound); outcome.Stored || outcome.Conflict {
			a.setRound(now, current)
		}
	}
}

// OnRoundUpdate handles a stored VerificationRound.
func (a *Adapter) OnRoundUpdate(now time.Time, round *v1alpha1.VerificationRound, _ bool) {
	if a.round == nil || isNewer(round, a.round) {
		a.setRound(now, round)
	}
}

// OnRoundDelete handles a deleted VerificationRound.
func (a *Adapter) OnRoundDelete(now time.Time, _ *v1alpha1.VerificationRound) { a.setRound(now, nil) }

func (a *Adapter) setRound(now time.Time, round *v1alpha1.VerificationRound) {
	a.round = round
	a.evaluator.Handle(now, evaluator.RoundStored{Round: convert.DecodeRound(round)})
}

// OnAPIAnswered is due once in each timing.ContactInterval while a read reaches the datastore and every watch is open.
func (a *Adapter) OnAPIAnswered(now time.Time) { a.evaluator.Handle(now, evaluator.APIAnswered{}) }

// OnWatchesLost pauses the evaluator's clock until OnAPIAnswered.
func (a *Adapter) OnWatchesLost(now time.Time) { a.evaluator.Handle(now, evaluator.WatchesLost{}) }

// OnLeadershipAcquired ends Options.Standby. It must not be called if IsStale.
func (a *Adapter) OnLeadershipAcquired(now time.Time) {
	a.options.Standby = false
	a.evaluator.Handle(now, evaluator.LeadershipAcquired{})
}

// IsStale reports whether a standby has missed a decision of the leader.
func (a *Adapter) IsStale() bool { return a.evaluator.IsStale() }

// HasDiverged reports whether a standby's decisions differ from the stored ones.
func (a *Adapter) HasDiverged() bool { return a.evaluator.HasDiverged() }

// isNewer is needed because the response to a write can overtake the watch.
func isNewer(object, known metav1.Object) bool {
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), known.GetResourceVersion())
	return err != nil || order > 0 || object.GetUID() != known.GetUID()
}

func (a *Adapter) countResult(result evaluator.Result) {
	if result.Rejection != nil {
		a.rejections = append(a.rejections, result.Rejection)
	}
	if result.Conflict {
		a.conflictCount++
	}
}
