package detector

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// SetRound takes the cluster's verification round.
func (d *Detector) SetRound(now time.Time, round wire.Round) {
	previous := d.suspects
	d.suspects = make(map[membership.Name]wire.Suspect, len(round))
	for _, suspect := range round {
		d.suspects[suspect.Name] = suspect
	}
	d.updateOwnNonce(previous[d.self.ID.Name].Nonce, d.suspects[d.self.ID.Name].Nonce)
	if slices.ContainsFunc(round, func(s wire.Suspect) bool { return s.RenewOnly && previous[s.Name] != s }) {
		d.postponeRefresh()
	}
	if a := d.addRoundNonces(d.storedAssignment); !a.Equal(d.assignment) {
		d.applyAssignment(now, a)
	}
}

// postponeRefresh leaves the API server to failure reports. The gap between
// two writes stays under two and a half refresh periods, and the controller allows more than three.
func (d *Detector) postponeRefresh() {
	w := &d.writer
	if postponed := w.nextRefresh.Add(d.config.Refresh); postponed.Sub(w.lastStartedAt) < 5*d.config.Refresh/2 {
		w.nextRefresh = postponed
	}
}

// updateOwnNonce takes a nonce from the round or from the assignment, whichever changed last.
func (d *Detector) updateOwnNonce(previous, current membership.VerificationNonce) {
	if current != previous && current != 0 {
		d.ownNonce = current
		d.writer.dirty = true
	}
}

// addRoundNonces prefers a nonce in the assignment. The controller puts one there if the round is unavailable or this prober has missed it.
func (d *Detector) addRoundNonces(a wire.Assignment) wire.Assignment {
	a.Targets = slices.Clone(a.Targets)
	for i := range a.Targets {
		target := &a.Targets[i]
		target.Verification = cmp.Or(target.Verification, d.suspects[target.Name].Nonce)
	}
	return a
}

func (d *Detector) isRenewOnly(target wire.Contact) bool {
	suspect := d.suspects[target.Name]
	return suspect.RenewOnly && suspect.Nonce == target.Verification
}

// mustAcknowledge reports whether a new nonce is by itself a reason to write. In a RenewOnly verification it is not for
// a link that has failed or is about to, because the failure report is enough.
func (l *link) mustAcknowledge(s summary) bool {
	usesExtraRounds := s.status == membership.StatusSuspect && s.settled
	return l.target.Verification != 0 && (!l.renewOnly || l.alive() || usesExtraRounds)
}
