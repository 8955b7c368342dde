package detector

import (
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// Connection is one TCP connection attempt to a target's prober.
type Connection struct {
	Target  membership.Name
	Address netip.Addr
	// ProbePort, unless zero, replaces the prober's HTTP port. Nothing listens there for TCP, so a refusal is the expected reply.
	ProbePort uint16
	link      *link
}

// tcpCheck is the state of a link's TCP connections. The detector connects until the first response,
// again while the target does not answer over UDP, and otherwise for the link's connectionCheck.
type tcpCheck struct {
	address netip.Addr
	// result is the latest outcome other than TCPNoReply, and repliedAt is when the target's node last replied.
	result    membership.TCPResult
	repliedAt time.Time
	// startedAt is when the latest attempt began, and unansweredCount counts the attempts since repliedAt.
	startedAt       time.Time
	unansweredCount int
	// verified is true while no connection is needed unless the target stops answering.
	verified bool
	// filtered is true if a connection was refused while the target answered over UDP, so a firewall sent the refusal.
	filtered bool
	// controlsStartedAt is when a target that has never answered caused new connections on the other links.
	controlsStartedAt time.Time
}

func (d *Detector) isTCPChecked(l *link) bool {
	return d.self.Connect != nil && l.role == assigned && !l.target.IsExternal()
}

// getSilenceStart counts a round as missed from its last challenge, so that
// the TCP result is ready in time even if one missed round is a failure report.
func (d *Detector) getSilenceStart(l *link) (start time.Time, silent bool) {
	if l.misses > 0 {
		return l.silentSince, true
	}
	return l.small.started, l.small.sent == d.config.Attempts
}

// getTCPAttemptLimit makes TCPNoReply as tolerant of packet loss as a UDP failure report.
func (d *Detector) getTCPAttemptLimit() int { return d.config.Hysteresis.Demote * d.config.Attempts }

// getNextConnectionTime returns when the link's next connection is due, if one is.
func (d *Detector) getNextConnectionTime(l *link) (due time.Time, scheduled bool) {
	check := &l.tcp
	silenceStart, silent := d.getSilenceStart(l)
	switch {
	case !d.isTCPChecked(l):
		return time.Time{}, false
	case !silent && d.areConnectionsChecked(l):
		return check.startedAt.Add(d.getConnectionGap(&l.connections)), true
	case !silent:
		return check.startedAt.Add(d.config.Refresh), !check.verified
	case check.startedAt.Before(silenceStart):
		return silenceStart, true
	case check.unansweredCount > 0 && check.unansweredCount < d.getTCPAttemptLimit():
		return check.startedAt.Add(d.config.AttemptGap), true
	}
	return check.startedAt.Add(max(d.config.Interval, time.Second)), true // Linux sends one ICMP error a second to each address
}

func (d *Detector) tickTCP(now time.Time, l *link) {
	if due, scheduled := d.getNextConnectionTime(l); !scheduled || now.Before(due) {
		return
	}
	check := &l.tcp
	silenceStart, silent := d.getSilenceStart(l)
	if check.startedAt.Before(silenceStart) {
		check.unansweredCount = 0
	}
	if silent && l.answered.IsZero() && check.controlsStartedAt.IsZero() {
		check.controlsStartedAt = now
		d.scheduleControlConnections(l)
	}
	connection := Connection{Target: l.target.Name, Address: check.address, link: l}
	if !silent && d.areConnectionsChecked(l) && d.countConnectionAttempt(now, l) {
		connection.ProbePort = l.target.Endpoint.Port()
	}
	check.startedAt = now
	check.unansweredCount++
	d.writer.dirty = true
	d.self.Connect(connection)
}

// HandleHandshake records that the target's kernel accepted a connection. HandleConnectionResult must follow.
func (d *Detector) HandleHandshake(now time.Time, c Connection) {
	d.detectStall(now)
	c.link.connections.handleReply()
	if c.ProbePort != 0 {
		return
	}
	check := &c.link.tcp
	// A response from this silence stands until the new connection has its own result.
	if !d.getTCPResult(c.link).IsResponse() {
		check.result = membership.TCPAccepted
	}
	check.repliedAt = now
	check.unansweredCount = 0
	d.writer.dirty = true
}

// HandleConnectionResult records how a connection ended.
func (d *Detector) HandleConnectionResult(now time.Time, c Connection, result membership.TCPResult) {
	d.detectStall(now)
	if result == membership.TCPNoReply {
		return
	}
	c.link.connections.handleReply()
	d.writer.dirty = true
	if c.ProbePort != 0 {
		return
	}
	check := &c.link.tcp
	switch result {
	case membership.TCPRefused:
		d.handleRefusal(now, c.link)
	case membership.TCPAccepted:
	default:
		check.verified = true
		check.filtered = false
	}
	if result.IsResponse() {
		c.link.connections.respondedAt = now
	}
	check.result = result
	d.updateDeadline()
}

// handleRefusal starts the tests of whether the refusal came from a firewall:
// a UDP round on this link and, if the link is silent, a new connection on every other.
func (d *Detector) handleRefusal(now time.Time, refused *link) {
	check := &refused.tcp
	if _, silent := d.getSilenceStart(refused); !silent {
		refused.small.startNow(now)
	} else if check.result != membership.TCPRefused {
		d.scheduleControlConnections(refused)
	}
	check.repliedAt = now
	check.unansweredCount = 0
}

// scheduleControlConnections tests on the other links whether this prober can open a new connection at all.
func (d *Detector) scheduleControlConnections(failing *link) {
	for _, l := range d.assignedLinks() {
		if l != failing && l.misses == 0 {
			l.tcp.verified = false
			l.tcp.startedAt = time.Time{}
		}
	}
}

// handleUDPAnswer takes the send time of a challenge that the target answered.
func (c *tcpCheck) handleUDPAnswer(sent time.Time) {
	if c.result == membership.TCPRefused && !sent.Before(c.repliedAt) {
		c.filtered = true
		c.verified = false
	}
}

// getTCPResult returns the TCP evidence for the link's present silence.
func (d *Detector) getTCPResult(l *link) membership.TCPResult {
	check := &l.tcp
	silenceStart, _ := d.getSilenceStart(l)
	noReply := check.repliedAt.Before(silenceStart) || check.unansweredCount >= d.getTCPAttemptLimit()
	switch {
	case !d.isTCPChecked(l):
		return membership.TCPUnknown
	case (noReply || check.result == membership.TCPRefused) && d.areNewFlowsFiltered(l):
		return membership.TCPFiltered
	case noReply && d.hadWidespreadConnectionFailure(d.now): // no target would have replied
		return membership.TCPUnknown
	case noReply:
		return membership.TCPNoReply
	case check.result == membership.TCPRefused && (check.filtered || d.isEgressFiltered()):
		return membership.TCPUnknown
	}
	return check.result
}

// areNewFlowsFiltered reports whether a target has never answered in its epoch, and every control connection has failed.
// A network policy spares established UDP flows, so it first shows when a prober restarts at a new address.
func (d *Detector) areNewFlowsFiltered(silent *link) bool {
	if !silent.answered.IsZero() {
		return false
	}
	controlCount := 0
	for _, l := range d.assignedLinks() {
		if !d.isTCPChecked(l) || l.misses > 0 || l.answered.IsZero() {
			continue
		}
		if l.tcp.result != membership.TCPRefused && !l.tcp.repliedAt.Before(silent.tcp.controlsStartedAt) && !l.tcp.repliedAt.IsZero() {
			return false
		}
		controlCount++
	}
	return controlCount > 0
}

// isEgressFiltered reports whether a firewall refuses this prober's connections and no target responds to one.
func (d *Detector) isEgressFiltered() bool {
	filtered := false
	for _, l := range d.assignedLinks() {
		if l.tcp.result.IsResponse() && l.misses == 0 {
			return false
		}
		filtered = filtered || l.tcp.filtered
	}
	return filtered
}
