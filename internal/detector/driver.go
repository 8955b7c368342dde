package detector

import (
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// Driver turns the detector's state into calls. The prober, the simulator and the test fixtures all run a detector through it.
// Its functions must not block or call Run: each outcome is passed to a later call of Run.
type Driver struct {
	*Detector
	// StartWrite must be followed by FinishWrite, and StartLookup by FinishLookup.
	StartWrite  func(Write)
	StartLookup func(membership.Name)
}

// Run calls input, if it is not nil, and starts the writes and the lookup that are due. It returns when Run must next be called with nil, which runs the timers.
func (d *Driver) Run(now time.Time, input func(now time.Time)) (deadline time.Time) {
	if input != nil {
		input(now)
	} else if !now.Before(d.deadline) {
		d.tick(now)
	}
	for write, due := d.nextWrite(now); due; write, due = d.nextWrite(now) {
		d.StartWrite(write)
	}
	if name, due := d.nextLookup(now); due {
		d.StartLookup(name)
	}
	return d.deadline
}
