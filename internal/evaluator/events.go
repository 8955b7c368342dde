package evaluator

import (
	"net/netip"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Event is one of the types in this file.
type Event interface{ isEvent() }

// Result is the outcome of an event that holds a signed message.
type Result struct {
	// Rejection is nil if the message was accepted. A rejected message is not counted.
	Rejection *membership.Rejection
	// Conflict is true if the observer signed another report with the same sequence.
	Conflict bool
}

// Handle applies one event. It changes no peer's state: Ready does.
func (e *Evaluator) Handle(now time.Time, event Event) Result {
	resumed := false
	switch event.(type) {
	case WatchesLost, StatusInvalidated, LeadershipAcquired:
	case APIAnswered:
		resumed = e.clock.RecordContact(now, true)
	default: // an event from a watch shows that the API server answers
		resumed = e.clock.RecordContact(now, false)
	}
	e.setTime(now)
	if resumed {
		e.restoreAfterOutage()
	}
	switch event := event.(type) {
	case WatchesLost:
		e.clock.LoseWatches()
	case LeadershipAcquired:
		e.handleLeadershipAcquired()
	case PeerStored:
		e.handlePeerStored(event)
	case PeerDeleted:
		e.handlePeerDeleted(event)
	case StatusInvalidated:
		e.handleStatusInvalidated(event)
	case RoundStored:
		if len(e.peers) > 0 { // the first round precedes the peers
			e.standby.recordLeaderWrite()
		}
		e.setStoredRound(event.Round)
	case ExternalEnrolled:
		e.handleExternalEnrolled(event)
	case NodeUpdated:
		e.handleNodeUpdated(event)
	case LeaseRenewed:
		e.handleLeaseRenewed(event)
	case AnnouncementStored:
		return e.handleAnnouncementStored(event)
	case HeartbeatStored:
		return e.handleHeartbeatStored(event)
	case ReportStored:
		return e.handleReportStored(event)
	}
	return Result{}
}

type (
	// APIAnswered says that a read has reached the datastore and every watch is open. It is due once in each timing.ContactInterval.
	APIAnswered struct{}
	// WatchesLost pauses the clock until APIAnswered, because reports may be stored that the evaluator does not receive.
	WatchesLost struct{}
	// LeadershipAcquired lets an evaluator from NewStandby write.
	LeadershipAcquired struct{}

	// PeerStored gives a Peer's stored status, which is zero for a new one. The evaluator restores an unknown peer from it.
	PeerStored struct {
		Name   membership.Name
		UID    membership.UID
		Status Status
	}
	// PeerDeleted discards a peer with its epochs and its replay guards.
	PeerDeleted struct{ Name membership.Name }
	// StatusInvalidated asks for a peer's status to be written, because something else that is stored with it has changed.
	StatusInvalidated struct{ Name membership.Name }
	// RoundStored gives the stored verification round, which is empty if there is none.
	RoundStored struct{ Round wire.Round }

	// AnnouncementStored gives a Node's announcement. Rejection is set if the caller has already found it invalid.
	AnnouncementStored struct {
		Name      membership.Name
		Signed    wire.Signed
		Rejection *membership.Rejection
	}
	// ExternalEnrolled makes a peer external: it has no Node, cannot write and is never a witness.
	ExternalEnrolled struct {
		Name  membership.Name
		Key   wire.PublicKey
		Seeds wire.Seeds
	}
	// HeartbeatStored gives a peer's heartbeat. Restored is true if it was written before the evaluator started.
	HeartbeatStored struct {
		Name     membership.Name
		Signed   wire.Signed
		Restored bool
	}
	// ReportStored gives a witness's report.
	ReportStored struct {
		Signed wire.Signed
		// ChainDepth is above zero for a proxy write.
		ChainDepth int
		// Restored is true if it was written before the evaluator started, and so is no sign of life.
		Restored bool
		// HighWater is the highest position of the pair that an earlier leader stored.
		HighWater membership.Position
	}

	// NodeUpdated gives what Kubernetes knows about a peer's Node.
	NodeUpdated struct {
		Name membership.Name
		Zone string
		Pod  PodState
		// StatusUnknown is true if Kubernetes has given up waiting for the kubelet.
		StatusUnknown bool
		// PodAddress is the address of a prober pod that is not ready. Witnesses connect
		// there, so that a replacement pod that cannot start still shows that the node is reachable.
		PodAddress netip.Addr
		// LeaseDuration is zero if the Node has no Lease. A kubelet renews its Lease four times in that time.
		LeaseDuration time.Duration
	}
	// LeaseRenewed says that a peer's kubelet has just renewed its Node's Lease.
	LeaseRenewed struct{ Name membership.Name }
)

func (APIAnswered) isEvent()        {}
func (WatchesLost) isEvent()        {}
func (LeadershipAcquired) isEvent() {}
func (PeerStored) isEvent()         {}
func (PeerDeleted) isEvent()        {}
func (StatusInvalidated) isEvent()  {}
func (RoundStored) isEvent()        {}
func (ExternalEnrolled) isEvent()   {}
func (NodeUpdated) isEvent()        {}
func (LeaseRenewed) isEvent()       {}
func (AnnouncementStored) isEvent() {}
func (HeartbeatStored) isEvent()    {}
func (ReportStored) isEvent()       {}

func rejectUnknownPeer(name membership.Name) Result {
	return Result{Rejection: membership.Reject(membership.UnknownPeer, "nodeName: there is no Peer %s", name)}
}
