package detector

import (
	"slices"
	"time"
)

// widespreadHoldOff is for how many refresh periods no link reports failing connections after
// most links had them. A network policy is lifted node by node, and the last node is not at fault.
const widespreadHoldOff = 3

// connectionCheck finds a target whose node passes the established UDP flow and drops new connections.
type connectionCheck struct {
	// respondedAt is when the target's prober last responded to a connection. It is zero if that has never worked in its present epoch.
	respondedAt time.Time
	// unansweredCount counts the attempts since the last reply or missed UDP round.
	unansweredCount int
	// exhaustedAt is when a whole series of attempts had gone unanswered. It is zero again after a reply.
	exhaustedAt time.Time
}

func (c *connectionCheck) handleReply() {
	c.unansweredCount = 0
	c.exhaustedAt = time.Time{}
}

func (c *connectionCheck) isExhausted() bool { return !c.exhaustedAt.IsZero() }

func (d *Detector) areConnectionsChecked(l *link) bool {
	return d.config.ConnectInterval > 0 && !l.connections.respondedAt.IsZero()
}

// isConnectionRoutine reports whether a connection that is due at a later time can wait for the cycle after that.
func (d *Detector) isConnectionRoutine(l *link, due time.Time) bool {
	_, silent := d.getSilenceStart(l)
	return !silent && l.connections.unansweredCount == 0 && due.After(d.now)
}

// getConnectionGap returns the time between the last attempt and the next. The
// first and the last attempt of a series each get a round length for their reply.
func (d *Detector) getConnectionGap(c *connectionCheck) time.Duration {
	switch {
	case c.isExhausted():
		return d.config.ConnectInterval / 4
	case c.unansweredCount == 0:
		return d.config.ConnectInterval
	case c.unansweredCount == 1 || c.unansweredCount == d.getTCPAttemptLimit():
		return d.config.RoundLength()
	}
	return 2 * d.config.AttemptGap
}

// countConnectionAttempt reports whether the attempt goes to the probe port, as every second
// one does. A reply from there shows that only the prober's HTTP port is filtered.
func (d *Detector) countConnectionAttempt(now time.Time, l *link) (toProbePort bool) {
	check := &l.connections
	if check.unansweredCount >= d.getTCPAttemptLimit() && !check.isExhausted() {
		check.exhaustedAt = now
		d.scheduleControlConnections(l)
	}
	if check.isExhausted() && d.doMostConnectionsFail() {
		d.widespreadConnectionFailureAt = now
	}
	check.unansweredCount++
	return check.unansweredCount%2 == 0
}

// doMostConnectionsFail counts this prober's own node as working if any link is.
func (d *Detector) doMostConnectionsFail() bool {
	failingCount, workingCount := 0, 0
	for _, l := range d.assignedLinks() {
		switch {
		case l.misses > 0 || !d.areConnectionsChecked(l):
		case l.connections.isExhausted():
			failingCount++
		default:
			workingCount++
		}
	}
	return workingCount == 0 || failingCount > workingCount+1
}

func (d *Detector) hadWidespreadConnectionFailure(now time.Time) bool {
	return now.Sub(d.widespreadConnectionFailureAt) < widespreadHoldOff*d.config.Refresh
}

// doNewConnectionsFail requires that, since the series ended, the target has answered over UDP and another has responded to a connection.
// The target must also say that it cannot connect itself, because a rule for the traffic to its prober pod alone says nothing about its node.
func (d *Detector) doNewConnectionsFail(now time.Time, l *link) bool {
	exhaustedAt := l.connections.exhaustedAt
	if !l.connections.isExhausted() || !l.answer.CannotConnect || l.status().Against() || l.quality.lossy || !l.answered.After(exhaustedAt) || d.hadWidespreadConnectionFailure(now) {
		return false
	}
	return slices.ContainsFunc(d.assignedLinks(), func(control *link) bool { return control.connections.respondedAt.After(exhaustedAt) })
}
