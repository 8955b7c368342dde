package detector

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Write is something to store in the API: a report, or else this peer's heartbeat.
type Write struct {
	Report *wire.Report
	Signed wire.Signed
	// ChainDepth is above zero for a proxy write, which stores the report of another observer.
	ChainDepth int
}

// object names what a write goes to. It is zero for the heartbeat.
type object struct{ observer, target membership.Name }

func (w Write) key() object {
	if w.Report == nil {
		return object{}
	}
	return object{w.Report.Observer.Name, w.Report.Target.Name}
}

// writer keeps one write in flight for each object. What changes meanwhile is
// merged into the next, so a slow API server builds no queue.
type writer struct {
	// inFlight holds when each write in flight began.
	inFlight map[object]time.Time
	// routine is the write in flight that could have waited, or is a proxy write, if any.
	// Those go one at a time, or a large cluster would swamp the API server.
	routine  object
	sequence int64
	// lastDuration is how long the last successful write took.
	lastDuration time.Duration
	// dirty is true if anything may have become due.
	dirty bool

	heartbeatSummary heartbeatSummary
	heartbeatDue     bool
	// lastStartedAt is when the latest write of its own began.
	lastStartedAt time.Time
	nextRefresh   time.Time

	proxied          []Write
	proxyWriteBudget *rate.Limiter

	// failing lasts until a write succeeds, and retrying until the next may be tried.
	failing, retrying bool
	retryAt           time.Time
}

const retryAfter = 500 * time.Millisecond

func (w *writer) idle(o object) bool { return w.inFlight[o].IsZero() }

func (w *writer) routineBusy() bool { return w.routine != object{} }

// skipRefresh leaves out a refresh that is due within half a period. The prober keeps its place in the
// cycle: were the period begun anew, all that saw one fault would refresh at one moment ever after.
func (d *Detector) skipRefresh(now time.Time) {
	if w := &d.writer; w.nextRefresh.Sub(now) < d.config.Refresh/2 {
		w.nextRefresh = w.nextRefresh.Add(d.config.Refresh)
	}
}

// scheduleRefresh renews the oldest report once in each period, and every
// report that is about to lose freshness, which would cost writes too.
func (d *Detector) scheduleRefresh(now time.Time) {
	w := &d.writer
	w.dirty = true
	var oldest *sent
	for _, l := range d.assignedLinks() {
		s := &l.sent[toStore]
		recounting := s.isFailureReport() && l.misses > 0 && l.misses < d.config.Hysteresis.Demote
		if s.at.IsZero() || l.status() == membership.StatusSuspect || recounting {
			continue
		}
		if oldest == nil || s.at.Before(oldest.at) {
			oldest = s
		}
		if now.Sub(s.at) >= d.config.Scoring.Overdue*7/6-d.config.Interval { // the stored freshness first falls at 5/4
			s.refresh = true
		}
	}
	due := !now.Before(w.nextRefresh)
	if due { // whole periods are added, so that the wait for a cycle does not lengthen the period
		w.nextRefresh = now.Add(d.config.Refresh - now.Sub(w.nextRefresh)%d.config.Refresh)
	}
	if oldest == nil {
		w.heartbeatDue = w.heartbeatDue || due && len(d.assignedLinks()) == 0
	} else if due {
		oldest.refresh = true
	}
}

// nextWrite returns a write to start now, if there is one. Each must be followed by Wrote.
func (d *Detector) nextWrite(now time.Time) (Write, bool) {
	w := &d.writer
	if !w.dirty || w.retrying || d.assignment.Accepted != d.self.ID.Epoch {
		return Write{}, false
	}
	write, due := d.nextOwn(now)
	if due {
		w.lastStartedAt = now
	} else {
		write, due = d.takeProxyWrite(now)
	}
	if w.dirty = due; due {
		w.inFlight[write.key()] = now
	}
	return write, due
}

func (d *Detector) nextOwn(now time.Time) (Write, bool) {
	w := &d.writer
	for _, l := range d.assignedLinks() {
		s, last := d.summarize(now, l), &l.sent[toStore]
		if !l.due(last, s) || !w.idle(object{d.self.ID.Name, l.target.Name}) || last.isRoutine(s) && w.routineBusy() {
			continue
		}
		if last.isRoutine(s) {
			w.routine = object{d.self.ID.Name, l.target.Name}
		}
		r := d.newReport(now, l, s)
		if !last.refresh { // a changed report shows that this prober is alive as well as a refresh would
			d.skipRefresh(now)
		}
		*last = sent{summary: s, at: now}
		return Write{Report: &r, Signed: wire.Seal(d.self.Signer, r)}, true
	}
	if p := d.summarizeHeartbeat(now); (w.heartbeatDue || p.verification != w.heartbeatSummary.verification || p.alone && p != w.heartbeatSummary) && w.idle(object{}) {
		w.heartbeatSummary, w.heartbeatDue = p, false
		return Write{Signed: wire.Seal(d.self.Signer, d.newHeartbeat(now))}, true
	}
	return Write{}, false
}

// FinishWrite ends a write. After a failure, whatever is true by then is written instead.
func (d *Detector) FinishWrite(now time.Time, write Write, ok bool) {
	w := &d.writer
	if ok {
		w.lastDuration = now.Sub(w.inFlight[write.key()])
		if w.lastDuration >= disconnectTimeout { // a slow store gets a rest
			d.skipRefresh(now)
		}
	}
	routine := w.routine == write.key()
	if delete(w.inFlight, write.key()); routine {
		w.routine = object{}
	}
	if w.dirty = true; write.ChainDepth > 0 { // a neighbour's bad report must not hold up this prober's own
		return
	}
	if w.failing = !ok; ok {
		return
	}
	w.retrying, w.retryAt = true, now.Add(retryAfter+d.getRandomDuration(retryAfter))
	d.lowerDeadline(w.retryAt)
	w.heartbeatDue = w.heartbeatDue || write.Report == nil
	switch e := d.table.byName[write.key().target]; {
	case e == nil || e.link == nil:
	case routine: // it keeps waiting its turn, or an overload would feed itself
		e.link.sent[toStore].refresh = true
	default:
		e.link.sent[toStore] = sent{summary: summary{status: membership.StatusUnknown}} // unlike any that is due
	}
}
