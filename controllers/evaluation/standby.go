package evaluation

import (
	"errors"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// A standby's term lasts at least termFactor times as long as its first evaluation took, which bounds the CPU time of starting again.
const termFactor = 20

var errDiverged = errors.New("the standby's decisions differ from the leader's")

// NeedLeaderElection is false, because a standby evaluates too.
func (r *Runner) NeedLeaderElection() bool { return false }

// IsNodeFailing reports whether a standby has reports from a quorum that has lost the node.
func (r *Runner) IsNodeFailing(node string) bool {
	view := r.standbyView.Load()
	return view != nil && view.IsNodeFailing(time.Now(), membership.Name(node))
}

// HandleLeaderRenewal has a standby start again from the stored objects if it has diverged from them. The leader
// is alive at this moment, so the reports of its node's failure would all reach the new evaluator as they are written.
func (r *Runner) HandleLeaderRenewal() {
	select {
	case r.leaderRenewals <- struct{}{}:
	default:
	}
}

func (r *Runner) isElected() bool {
	select {
	case <-r.elected:
		return true
	default:
		return false
	}
}

func (t *term) endIfDiverged() {
	if t.synced && t.adapter.HasDiverged() && time.Since(t.startedAt) >= termFactor*t.syncDuration {
		t.cancel(errDiverged)
	}
}

func (t *term) startLeading() {
	if t.adapter.IsStale() {
		t.cancel(errDiverged)
		return
	}
	t.leading = true
	t.adapter.OnLeadershipAcquired(time.Now())
}
