package membership

import "time"

// Hysteresis holds the thresholds of a Machine.
type Hysteresis struct {
	// Demote and Promote count failed and good rounds in a row.
	Demote, Promote int
	// Grace is how many good rounds in SUSPECT clear the dead hold.
	Grace int
	// DeadHold is the unbroken time in SUSPECT that makes a peer INACTIVE. For
	// as long again it needs Promote good rounds to return; after that, one.
	DeadHold time.Duration
	// Damping is how long a peer must stay good after its first, second and
	// later flap. A flap is a demotion within FlapWindow of a recovery.
	Damping    []time.Duration
	FlapWindow time.Duration
}

// DefaultHysteresis returns the standard thresholds.
func DefaultHysteresis() Hysteresis {
	return Hysteresis{
		Demote: 3, Promote: 2, Grace: 1,
		DeadHold:   90 * time.Second,
		Damping:    []time.Duration{2 * time.Second, 8 * time.Second, 32 * time.Second, 90 * time.Second},
		FlapWindow: 10 * time.Minute,
	}
}

// Signal is one round's outcome, or the outcome of a streak of them.
type Signal struct {
	Good bool
	// Streak is how many such rounds a reporter has counted. Zero means "one more".
	Streak int
	// Unproven marks a good signal that shows life but is too weak to promote.
	Unproven bool
	// ExtraRounds is how many failed rounds to allow beyond the demote threshold.
	ExtraRounds int
}

// Transition is a change of state.
type Transition struct{ From, To State }

// Machine is the hysteresis of one peer or one directed link. It starts ACTIVE,
// and misses count from the first.
type Machine struct {
	rules Hysteresis

	state         State
	since         time.Time
	good, bad     int
	silentSince   time.Time // the start of the present silence; zero while ACTIVE or after a proof of life
	provenSince   time.Time
	flapCount     int
	flapWindowEnd time.Time
}

// NewMachine returns an ACTIVE machine.
func NewMachine(rules Hysteresis) Machine { return Machine{rules: rules, state: Active} }

// Snapshot is the part of a Machine that outlives its process. It holds no clock
// reading, so another machine can carry on from it.
type Snapshot struct {
	State State
	// IsSilent is true while a demoted peer has no proof of life, and Held is for how long. Both continue in INACTIVE.
	IsSilent  bool
	SilentFor time.Duration
	FlapCount int
}

// GetSnapshot returns what Restore needs.
func (m *Machine) GetSnapshot(now time.Time) Snapshot {
	saved := Snapshot{State: m.state, IsSilent: !m.silentSince.IsZero(), FlapCount: m.flapCount}
	if saved.IsSilent {
		saved.SilentFor = now.Sub(m.silentSince)
	}
	if m.state == Active && !now.Before(m.flapWindowEnd) {
		saved.FlapCount = 0
	}
	return saved
}

// Restore carries on from another process.
func (m *Machine) Restore(now time.Time, saved Snapshot) {
	*m = Machine{rules: m.rules, state: saved.State, since: now, flapCount: saved.FlapCount}
	if saved.IsSilent {
		m.silentSince = now.Add(-saved.SilentFor)
	}
	if saved.FlapCount > 0 {
		m.flapWindowEnd = now.Add(m.rules.FlapWindow)
	}
}

// State returns the current state.
func (m *Machine) State() State { return m.state }

// Counters returns the promote and demote counters.
func (m *Machine) Counters() (good, bad int) { return m.good, m.bad }

// DropStreaks forgets both counters, and leaves the state as it is.
func (m *Machine) DropStreaks() { m.good, m.bad, m.provenSince = 0, 0, time.Time{} }

// Apply takes one signal and returns the transition that it caused, if any.
func (m *Machine) Apply(now time.Time, s Signal) (Transition, bool) {
	if s.Good {
		m.good, m.bad = count(m.good, s), 0
		return m.applyGood(now, s)
	}
	m.good, m.bad, m.provenSince = 0, count(m.bad, s), time.Time{}
	switch {
	case m.state == Active && m.bad >= m.rules.Demote+s.ExtraRounds:
		m.bad, m.silentSince = 0, now
		if now.Before(m.flapWindowEnd) {
			m.flapCount++
		} else {
			m.flapCount = 0
		}
		return m.move(now, Suspect)
	case m.state != Active && m.silentSince.IsZero():
		m.silentSince = now
	}
	return Transition{}, false
}

func (m *Machine) applyGood(now time.Time, s Signal) (Transition, bool) {
	if m.state == Active {
		return Transition{}, false
	}
	if m.good >= m.rules.Grace {
		m.silentSince = time.Time{}
	}
	if s.Unproven {
		m.provenSince = time.Time{}
		return Transition{}, false
	}
	if m.provenSince.IsZero() {
		m.provenSince = now
	}
	need := m.rules.Promote
	if m.state == Inactive && now.Sub(m.since) >= m.rules.DeadHold {
		need = 1
	}
	if at, _ := m.DampedUntil(); m.good < need || now.Before(at) {
		return Transition{}, false
	}
	m.flapWindowEnd = now.Add(m.rules.FlapWindow)
	m.good, m.silentSince, m.provenSince = 0, time.Time{}, time.Time{}
	return m.move(now, Active)
}

// DampedUntil returns when a peer that has flapped that is good now will have been good for long enough.
func (m *Machine) DampedUntil() (time.Time, bool) {
	step := min(m.flapCount, len(m.rules.Damping))
	if step == 0 || m.provenSince.IsZero() {
		return time.Time{}, false
	}
	return m.provenSince.Add(m.rules.Damping[step-1]), true
}

// GetDeadHoldEnd returns when the dead hold ends, if it is running.
func (m *Machine) GetDeadHoldEnd() (time.Time, bool) {
	return m.silentSince.Add(m.rules.DeadHold), m.state == Suspect && !m.silentSince.IsZero()
}

// Expire makes the peer INACTIVE if its dead hold has ended. It needs no new signal.
func (m *Machine) Expire(now time.Time) {
	if end, running := m.GetDeadHoldEnd(); running && !now.Before(end) {
		m.move(now, Inactive)
	}
}

// ClearSilence stops the dead hold and returns an INACTIVE peer to SUSPECT, for a silence that is known not to be a death.
func (m *Machine) ClearSilence(now time.Time) {
	m.silentSince = time.Time{}
	if m.state == Inactive {
		m.move(now, Suspect)
	}
}

// RevokeDemotion withdraws a demotion that turned out to say nothing about the peer.
func (m *Machine) RevokeDemotion(now time.Time) {
	m.DropStreaks()
	m.silentSince = time.Time{}
	m.move(now, Active)
}

func (m *Machine) move(now time.Time, to State) (Transition, bool) {
	t := Transition{From: m.state, To: to}
	m.state, m.since = to, now
	return t, true
}

func count(counter int, s Signal) int {
	if s.Streak > 0 {
		return s.Streak
	}
	return counter + 1
}
