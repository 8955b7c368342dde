package detector

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/wire"
)

// paddingState is the streak of a link's full-size rounds.
type paddingState struct {
	hits, misses int
	lost         bool
	// control is true if a small challenge got through during this padded
	// round. Without one, a failure says nothing about size.
	control bool
	// unverified is true for a new link of a prober that loses large packets elsewhere, until a padded round decides.
	// A success report before that would join peers into a component that large packets cannot cross.
	unverified bool
}

func (d *Detector) scheduleFirstPaddedRound(now time.Time, l *link) {
	l.large.next = now.Add(d.getRandomDuration(time.Duration(d.config.PadEvery) * d.config.Interval))
	if d.needsPadding(l) && slices.ContainsFunc(d.links, func(other *link) bool { return other.padding.lost }) {
		l.large.next = now
		l.padding.unverified = true
	}
}

func (d *Detector) getPaddedSize(l *link) int {
	return min(d.self.MaxPacket, l.answer.MaxPacket, wire.MaxPacket)
}

func (d *Detector) needsPadding(l *link) bool {
	return d.config.PadEvery > 0 && l.role == assigned && l.probed && l.misses == 0 && d.getPaddedSize(l) > 0
}

func (d *Detector) tickLarge(now time.Time, l *link) {
	r := &l.large
	if !d.needsPadding(l) || now.Before(r.next) {
		return
	}
	if r.sent == d.config.Attempts {
		d.handleMissedLargeRound(now, l)
		if now.Before(r.next) {
			return
		}
	}
	if r.sent == 1 && !l.padding.lost {
		l.small.startNow(now)
	}
	if r.sent == d.config.Attempts-1 {
		l.padding.control = l.answered.After(r.started) && !l.answer.Throttled
	}
	_ = d.sendAttempt(now, l, r, laneLarge, d.getPaddedSize(l)) // a packet that cannot be sent is lost
}

func (d *Detector) handleMissedLargeRound(now time.Time, l *link) {
	p := &l.padding
	l.large.sent, p.hits = 0, 0
	switch {
	case p.lost:
		l.large.next = l.large.started.Add(d.addJitter(d.config.Interval))
	case p.control:
		p.misses++
		p.lost = p.misses >= d.config.Hysteresis.Demote
		p.unverified = p.unverified && !p.lost
		d.writer.dirty = true
		if p.misses == 1 {
			// If large packets are lost everywhere, all links must say so together.
			for _, other := range d.links {
				other.large.startNow(now)
			}
		}
	}
}

func (d *Detector) handleAnsweredLargeRound(l *link) {
	p := &l.padding
	p.hits++
	p.misses = 0
	p.unverified = false
	p.lost = p.lost && p.hits < d.config.Hysteresis.Promote
	interval := d.config.Interval
	if !p.lost {
		interval *= time.Duration(d.config.PadEvery)
	}
	l.large.sent, l.large.next = 0, l.large.started.Add(d.addJitter(interval))
}
