package sim

import "time"

// These are the ages of the leader Lease from which a standby takes it, if the leader's node has failed and if it has not.
const leaderOverdueAge, leaderLeaseDuration = 2500 * time.Millisecond, 12 * time.Second

// LoseLeader ends a leader that ran on a node and has just renewed its Lease. The standby has evaluated since that renewal.
func (w *World) LoseLeader(node *Node) {
	w.StopController()
	if w.API.down {
		w.StartController()
		return
	}
	w.startTerm(node)
	standby := w.controller
	w.After(leaderOverdueAge, func() {
		if standby.isRunning() {
			standby.processReady()
		}
	})
}

func (c *controller) isStandby() bool { return c.lostLeader != nil }

func (c *controller) mayTakeLease() bool {
	w, age := c.world, c.world.now-c.startedAt
	return !w.API.down && (age >= leaderLeaseDuration || age >= leaderOverdueAge && c.view.IsNodeFailing(w.getTime(), c.lostLeader.Name))
}

func (c *controller) takeLease() {
	w := c.world
	w.recordHistory()
	w.trace("the standby takes the Lease, stale=%t", c.adapter.IsStale())
	if c.adapter.IsStale() {
		w.startTerm(nil)
		return
	}
	c.lostLeader = nil
	c.adapter.OnLeadershipAcquired(w.getTime())
	c.processReady()
}
