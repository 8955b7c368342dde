package adapter

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
)

const (
	// observationDelay lets the Peers' statuses be written first, and a score that is still changing be written once.
	observationDelay = time.Second
	// unsolicitedLifetime is how long a report that was never asked for is kept, so that its status can be read.
	unsolicitedLifetime = 5 * time.Second
)

var validityMessages = map[v1alpha1.Reason]string{
	v1alpha1.ReasonSupersededEpoch:      "Its observer or its target has announced a new epoch since.",
	v1alpha1.ReasonObserverAbsent:       "Its observer has stopped writing, so its vote has lapsed.",
	v1alpha1.ReasonProofPredatesInquiry: "Its proof is older than the latest verification of the target.",
}

// observationTable writes one PeerObservation at a time, because none of those writes is urgent.
type observationTable struct {
	byName map[string]*observationRecord
	// latest holds each pair's newest accepted report.
	latest map[evaluator.Pair]*observationRecord
	// queue is in order of dueAt.
	queue    []*observationRecord
	inFlight bool
}

type observationRecord struct {
	object     *v1alpha1.PeerObservation
	receivedAt time.Time
	// rejection is nil if the report in the object was accepted.
	rejection *membership.Rejection
	// lastAccepted is the position of the last report that was accepted from the object.
	lastAccepted *v1alpha1.HighWater
	// dueAt is zero unless the record is queued.
	dueAt time.Time
}

func getPair(o *v1alpha1.PeerObservation) evaluator.Pair {
	return evaluator.Pair{Observer: membership.Name(o.Spec.Observer), Target: membership.Name(o.Spec.Target)}
}

// enqueue ignores nil.
func (t *observationTable) enqueue(now time.Time, record *observationRecord) {
	if record != nil && record.dueAt.IsZero() {
		record.dueAt = now.Add(observationDelay)
		t.queue = append(t.queue, record)
	}
}

// OnObservationUpdate handles a stored PeerObservation.
func (a *Adapter) OnObservationUpdate(now time.Time, o *v1alpha1.PeerObservation, initial bool) {
	if record := a.observations.byName[o.Name]; record == nil || isNewer(o, record.object) {
		a.setObservation(now, o, initial)
	}
}

// OnObservationDelete handles a deleted PeerObservation.
func (a *Adapter) OnObservationDelete(_ time.Time, o *v1alpha1.PeerObservation) {
	table := &a.observations
	if record := table.byName[o.Name]; record != nil && record.object.UID == o.UID {
		delete(table.byName, o.Name)
		if table.latest[getPair(o)] == record {
			delete(table.latest, getPair(o))
		}
	}
}

func (a *Adapter) setObservation(now time.Time, o *v1alpha1.PeerObservation, initial bool) {
	table := &a.observations
	record := table.byName[o.Name]
	if record == nil {
		record = &observationRecord{object: &v1alpha1.PeerObservation{}}
		table.byName[o.Name] = record
	}
	previous := record.object
	record.object = o
	if o.UID == previous.UID && o.Generation == previous.Generation {
		return
	}
	result := a.submitReport(now, o, initial)
	a.countResult(result)
	record.receivedAt = now
	record.rejection = result.Rejection
	table.enqueue(now, record)
	if result.Rejection == nil {
		record.lastAccepted = &v1alpha1.HighWater{ObserverUID: a.getObserverUID(o), ObserverEpoch: o.Spec.ObserverEpoch, Sequence: o.Spec.Sequence}
		table.enqueue(now, table.latest[getPair(o)])
		table.latest[getPair(o)] = record
	}
}

func (a *Adapter) getObserverUID(o *v1alpha1.PeerObservation) string {
	if observer := a.peers[string(o.Spec.Observer)]; observer != nil {
		return string(observer.UID)
	}
	return ""
}

func (a *Adapter) submitReport(now time.Time, o *v1alpha1.PeerObservation, initial bool) evaluator.Result {
	if expected := o.Spec.ObjectName(); o.Name != expected {
		return evaluator.Result{Rejection: membership.Reject(membership.Invalid, "metadata.name: must be %s", expected)}
	}
	if rejection := convert.CheckObservation(o.Spec); rejection != nil {
		return evaluator.Result{Rejection: rejection}
	}
	event := evaluator.ReportStored{Signed: o.Spec.Report, ChainDepth: int(o.Spec.ChainDepth), Restored: initial}
	if highWater := o.Status.HighWater; highWater != nil && highWater.ObserverUID == a.getObserverUID(o) {
		event.HighWater = membership.Position{Epoch: membership.Epoch(highWater.ObserverEpoch), Sequence: highWater.Sequence}
	}
	return a.evaluator.Handle(now, event)
}

// startObservationWrite returns the next status update or deletion that is due.
func (a *Adapter) startObservationWrite(now time.Time) (_ Write, due bool) {
	table := &a.observations
	for !a.options.Standby && !table.inFlight && len(table.queue) > 0 && !now.Before(table.queue[0].dueAt) {
		record := table.queue[0]
		table.queue = table.queue[1:]
		record.dueAt = time.Time{}
		if table.byName[record.object.Name] != record {
			continue
		}
		if write, needed := a.newObservationWrite(now, record); needed {
			table.inFlight = true
			return write, true
		}
	}
	return Write{}, false
}

// newObservationWrite queues the record again if it is to be deleted later, or must wait for the write budget.
func (a *Adapter) newObservationWrite(now time.Time, record *observationRecord) (_ Write, needed bool) {
	o, age := record.object, now.Sub(record.receivedAt)
	score, assigned := a.evaluator.GetScore(getPair(o))
	latest := a.observations.latest[getPair(o)] == record
	unsolicited := !assigned || o.Name != o.Spec.ObjectName() || o.Spec.Carrier != "" && !latest
	unused := record.rejection != nil || !latest || score.Validity == v1alpha1.ReasonSupersededEpoch

	write := Write{Verb: Delete, Object: o}
	switch {
	case unsolicited && age >= unsolicitedLifetime:
		return write, true // the assignment does not bound their number, so this must not wait for the budget
	case !unsolicited && unused && age >= a.options.Scoring.TTL, !unsolicited && !unused && score.Validity == v1alpha1.ReasonExpired:
	default:
		if unsolicited || unused {
			a.observations.enqueue(now, record)
		}
		updated := *o
		updated.Status = a.getObservationStatus(record, score, assigned, latest)
		if equality.Semantic.DeepEqual(updated.Status, o.Status) {
			return Write{}, false
		}
		write = Write{Verb: UpdateStatus, Object: &updated}
	}
	if !a.dependencies.Budget.TryAcquireInOverload(now) {
		a.observations.enqueue(now, record)
		return Write{}, false
	}
	return write, true
}

func (a *Adapter) getObservationStatus(record *observationRecord, score evaluator.Score, assigned, latest bool) v1alpha1.PeerObservationStatus {
	s := v1alpha1.PeerObservationStatus{Accepted: new(false), Confidence: convert.EncodeDecimal(0), HighWater: record.object.Status.HighWater}
	switch {
	case record.rejection != nil:
		s.Reason, s.Message = string(record.rejection.Fault), record.rejection.Detail
		// The spec no longer shows the pair's highest position, which a new leader must know.
		s.HighWater = cmp.Or(record.lastAccepted, s.HighWater)
	case !assigned:
		s.Reason, s.Message = string(membership.NotAWitness), "Its observer is no longer a witness of its target."
	case !latest:
		s.Reason, s.Message = string(v1alpha1.ReasonOvertaken), "Another object holds a newer report by this observer."
	default:
		s.Accepted = new(score.Validity != v1alpha1.ReasonSupersededEpoch)
		s.Reason, s.Message = string(score.Validity), validityMessages[score.Validity]
		s.Confidence, s.Factors = convert.EncodeFactors(score.Factors)
		if position := score.VotePosition; position.Epoch > 0 {
			s.HighWater = &v1alpha1.HighWater{ObserverUID: a.getObserverUID(record.object), ObserverEpoch: int64(position.Epoch), Sequence: position.Sequence}
		}
	}
	return s
}

func (a *Adapter) finishObservationWrite(now time.Time, written *v1alpha1.PeerObservation, outcome Outcome) {
	table := &a.observations
	table.inFlight = false
	record := table.byName[written.Name]
	if !outcome.Stored {
		table.enqueue(now, record)
	}
	current, exists := outcome.Current.(*v1alpha1.PeerObservation)
	switch {
	case record == nil || record.object.ResourceVersion != written.ResourceVersion || !outcome.Stored && !outcome.Conflict:
	case exists:
		a.setObservation(now, current, false)
	default:
		a.OnObservationDelete(now, written)
	}
}
