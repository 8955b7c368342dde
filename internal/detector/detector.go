// Package detector decides whom a prober challenges, what it answers and what
// it reports. It does no I/O and reads no clock: time, randomness and packets
// go in; packets and writes come out.
package detector

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Self is the identity and the means of one prober, for one epoch.
type Self struct {
	ID       wire.ID
	Endpoint netip.AddrPort
	Signer   wire.Signer
	Verify   wire.Verifier
	// Rand makes the nonces, so outside tests it must be unpredictable.
	Rand *rand.Rand
	// Send must not keep the packet. An error means that it could not leave this machine.
	Send func(to netip.AddrPort, packet []byte) error
	// Congested, if set, reports that packets to silent machines are filling the send buffer.
	Congested func() bool
	// Connect, if set, starts a TCP connection and must not block. The caller passes
	// the outcome to HandleHandshake and HandleConnectionResult.
	Connect func(Connection)
	// MaxPacket is the largest UDP payload that the interface carries whole.
	MaxPacket int
}

// Detector is one prober's logic. It is not safe for concurrent use.
type Detector struct {
	config Config
	self   Self
	origin time.Time
	stamp  membership.Stamp

	// assignment is storedAssignment with the nonces of suspects filled in.
	assignment, storedAssignment wire.Assignment
	// suspects holds the verification round.
	suspects map[membership.Name]wire.Suspect
	// ownNonce is the latest nonce for this peer, which its heartbeat acknowledges.
	ownNonce membership.VerificationNonce
	// standalone is true with no controller. Only an external peer has an announcement to give.
	standalone   bool
	announcement wire.Signed
	table        table
	outbox       outbox
	lookups      lookups

	// links begins with those that are assigned.
	links      []*link
	neighbours neighbours
	pending    map[membership.Nonce]attempt
	relaying   map[membership.Nonce]pendingRelay

	backend    membership.Backend
	backendRev int
	selfChecks membership.SelfChecks
	writer     writer
	// widespreadConnectionFailureAt is when new connections last failed on most links.
	widespreadConnectionFailureAt time.Time

	now, deadline time.Time
	// nextCycle is when the maintenance and the rounds of all working links next start. Waking the process costs
	// more than a round does, so full-size rounds and connections also wait for it while their links work.
	nextCycle time.Time
	// lateAt is when a call last came more than AttemptGap after the deadline.
	lateAt time.Time
	buffer []byte
}

// New returns a detector that answers challenges and has no targets yet.
func New(now time.Time, config Config, self Self) *Detector {
	config.Hysteresis.Damping = nil // flaps are damped once, by whoever acts on the reports
	d := &Detector{
		config: config, self: self, origin: now, now: now, deadline: now,
		neighbours: newNeighbours(now, config.Rate),
		pending:    map[membership.Nonce]attempt{},
		relaying:   map[membership.Nonce]pendingRelay{},
		backend:    membership.Backend{State: membership.BackendUnknown},
	}
	d.table = table{byName: map[membership.Name]*entry{}, self: entry{contact: wire.Contact{ID: self.ID, Key: self.Signer.Public()}}}
	d.writer = writer{
		inFlight: map[object]time.Time{}, nextRefresh: now.Add(d.getRandomDuration(config.Refresh)),
		proxyWriteBudget: rate.NewLimiter(2, maxProxyWrites/2),
	}
	if self.ID.IsExternal() {
		d.announcement = wire.Seal(self.Signer, wire.Announcement{Peer: self.ID, Endpoint: self.Endpoint, Key: self.Signer.Public()})
	}
	return d
}

// Assign sets whom to probe and report on.
func (d *Detector) Assign(now time.Time, a wire.Assignment) {
	d.updateOwnNonce(d.storedAssignment.Verification, a.Verification)
	d.storedAssignment = a
	d.applyAssignment(now, d.addRoundNonces(a))
}

func (d *Detector) applyAssignment(now time.Time, a wire.Assignment) {
	d.detectStall(now)
	for _, e := range d.table.entries {
		if e.pinned {
			e.pinned, e.keyed = false, time.Time{} // it may have been deleted: look it up at once
		}
	}
	// Targets come last, since only they carry a verification.
	for _, c := range slices.Concat(a.Witnesses, a.Targets) {
		e := d.upsertEntry(now, c)
		e.pinned, e.listed, e.via, e.mentioned = true, true, netip.AddrPort{}, now
	}
	d.assignment, d.writer.dirty = a, true
	d.updateViews(now)
}

func (d *Detector) assignedLinks() []*link {
	if i := slices.IndexFunc(d.links, func(l *link) bool { return l.role != assigned }); i >= 0 {
		return d.links[:i]
	}
	return d.links
}

// SetBackend changes what answers say of this machine's GPUs and model servers.
func (d *Detector) SetBackend(b membership.Backend) {
	if b = b.Bounded(); !b.Equal(d.backend) {
		d.backend, d.writer.dirty = b, true
		d.backendRev++
	}
}

// SetSelfChecks changes what answers and heartbeats say of this node's Service rules and DNS.
func (d *Detector) SetSelfChecks(checks membership.SelfChecks) { d.selfChecks = checks }

// tick does all that is due.
func (d *Detector) tick(now time.Time) {
	d.detectStall(now)
	if !now.Before(d.nextCycle) {
		d.nextCycle = now.Add(d.addJitter(d.config.Interval))
		d.deleteExpiredNonces(now)
		d.updateViews(now)
		d.sendKeepalives(now)
		d.searchLostPeers(now)
		d.scheduleRefresh(now)
	}
	for _, l := range d.links {
		d.tickSmall(now, l)
		d.tickLarge(now, l)
		d.tickTCP(now, l)
	}
	d.enqueueOwnReports(now)
	d.flush(now)
	d.updateDeadline()
}

func (d *Detector) updateDeadline() {
	d.deadline = d.now.Add(d.config.Interval + d.config.Jitter)
	d.lowerDeadline(d.nextCycle)
	for _, l := range d.links {
		d.lowerDeadline(l.small.next)
		if d.needsPadding(l) && (l.large.sent > 0 || !l.large.next.After(d.now)) {
			d.lowerDeadline(l.large.next)
		}
		if due, scheduled := d.getNextConnectionTime(l); scheduled && !d.isConnectionRoutine(l, due) {
			d.lowerDeadline(due)
		}
	}
	if len(d.outbox.entries) > 0 {
		d.lowerDeadline(d.outbox.next)
	}
	if d.writer.retrying {
		d.lowerDeadline(d.writer.retryAt)
	}
}

func (d *Detector) lowerDeadline(t time.Time) {
	if t.Before(d.now) {
		t = d.now // a deadline in the past would read as a stall
	}
	if t.Before(d.deadline) {
		d.deadline = t
	}
}

// detectStall resets the streaks if now is a whole round past the deadline,
// because this process then caused the misses, and not its targets.
func (d *Detector) detectStall(now time.Time) {
	d.now = now
	if now.Sub(d.deadline) > d.config.AttemptGap {
		d.lateAt = now
	}
	if now.Sub(d.deadline) > d.config.RoundLength() {
		d.Wake(now)
	}
	if d.writer.retrying && !now.Before(d.writer.retryAt) {
		d.writer.retrying, d.writer.dirty = false, true
	}
}

// isThrottled reports whether this process has run late recently enough to have delayed or missed packets.
func (d *Detector) isThrottled(now time.Time) bool {
	return now.Sub(d.lateAt) < d.config.getMaxPacketGap()
}

// Wake drops every streak after a stall or a sleep. No link votes until it has been probed again.
func (d *Detector) Wake(now time.Time) {
	clear(d.pending)
	for _, l := range d.links {
		l.machine.DropStreaks()
		l.probed, l.misses, l.relay.misses, l.padding.misses = false, 0, 0, 0
		l.small, l.large = round{next: now}, round{next: now}
		l.connections.unansweredCount = 0
	}
	d.deadline = now
}

// nextStamp rises with every call, and does not follow steps of the wall clock.
func (d *Detector) nextStamp(now time.Time) membership.Stamp {
	d.stamp = max(d.stamp+1, membership.Stamp(d.origin.UnixMicro()+now.Sub(d.origin).Microseconds()))
	return d.stamp
}

func (d *Detector) send(to netip.AddrPort, p wire.Packet, size int) error {
	d.buffer = p.Append(d.buffer[:0], size)
	return d.self.Send(to, d.buffer)
}

func (d *Detector) getRandomDuration(span time.Duration) time.Duration {
	return time.Duration(d.self.Rand.Int64N(int64(span) + 1))
}

func (d *Detector) addJitter(interval time.Duration) time.Duration {
	return interval - d.config.Jitter + d.getRandomDuration(2*d.config.Jitter)
}
