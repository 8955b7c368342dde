package v1alpha1

// Reason is one stable CamelCase word in a status, a condition, an Event or a metric label. Operators match on these.
type Reason string

// Reasons of an ACTIVE peer.
const (
	// ReasonProven means that witnesses hold its signed answers.
	ReasonProven Reason = "Proven"
	// ReasonSolo means that it has no witness left, and is proven by its own signature.
	ReasonSolo Reason = "Solo"
	// ReasonUnproven means that too few witnesses have reported yet.
	ReasonUnproven Reason = "Unproven"
	// ReasonNotFound means that it is external, and no witness has found its address.
	ReasonNotFound Reason = "NotFound"
	// ReasonNotWatched means that it is an external peer beyond the cluster's limit, so it has no witnesses.
	ReasonNotWatched Reason = "NotWatched"
	// ReasonNoEvidence means that nothing current is known, so the state stays. A demoted peer can have it too.
	ReasonNoEvidence Reason = "NoEvidence"
	// ReasonCutFromAPI means that it answers its peers, but its prober does not write.
	ReasonCutFromAPI Reason = "CutFromAPI"
	// ReasonLossyLinks means that most of its links are lossy or slow, while other links work.
	ReasonLossyLinks Reason = "LossyLinks"
	// ReasonNoMainGroup means that there is no majority component, so no peer is demoted.
	ReasonNoMainGroup Reason = "NoMainGroup"
	// ReasonProberRestarting means that its prober pod is being replaced.
	ReasonProberRestarting Reason = "ProberRestarting"
	// ReasonProberMissing means that its kubelet is running and no prober pod is scheduled there.
	ReasonProberMissing Reason = "ProberMissing"
	// ReasonMostProbersDown means that half or more of the probers are down, so none is demoted.
	ReasonMostProbersDown Reason = "MostProbersDown"
)

// Reasons of a SUSPECT or INACTIVE peer whose node is at fault.
const (
	// ReasonUnreachable means that it answers no witness and does not write to the API server.
	ReasonUnreachable Reason = "Unreachable"
	// ReasonIsolated means that it writes to the API server, but no packet passes either way.
	ReasonIsolated Reason = "Isolated"
	// ReasonReceivesNothing means that its packets arrive, but it receives none.
	ReasonReceivesNothing Reason = "ReceivesNothing"
	// ReasonSendsNothing means that it receives packets, but none of its own arrive.
	ReasonSendsNothing Reason = "SendsNothing"
	// ReasonPartitioned means that only peers outside the majority component reach it.
	ReasonPartitioned Reason = "Partitioned"
	// ReasonLargePacketsLost means that small packets pass and full-size ones do not.
	ReasonLargePacketsLost Reason = "LargePacketsLost"
	// ReasonNodeHung means that its kernel accepts TCP connections, but neither its prober nor its kubelet runs.
	ReasonNodeHung Reason = "NodeHung"
	// ReasonNewConnectionsFail means that it answers on the probes' established flow, but new TCP connections to its pods get no reply.
	ReasonNewConnectionsFail Reason = "NewConnectionsFail"
	// ReasonClusterIPsUnreachable means that its prober can no longer connect to a ClusterIP, while most others can.
	ReasonClusterIPsUnreachable Reason = "ClusterIPsUnreachable"
	// ReasonRecovering means that it answers again, but has not met the promotion rule yet.
	ReasonRecovering Reason = "Recovering"
)

// Reasons of a SUSPECT peer whose prober has failed on a working node.
const (
	// ReasonProberDown means that the kubelet reports that the prober is not running, or its pod refuses TCP connections.
	ReasonProberDown Reason = "ProberDown"
	// ReasonProberUnresponsive means that its pod accepts TCP connections, but the process does not respond.
	ReasonProberUnresponsive Reason = "ProberUnresponsive"
	// ReasonProberNotRegistered means that the process responds over TCP, but has not stored its announcement.
	ReasonProberNotRegistered Reason = "ProberNotRegistered"
	// ReasonProbesBlocked means that the process responds over TCP, but UDP probes do not pass.
	ReasonProbesBlocked Reason = "ProbesBlocked"
	// ReasonProberFirewalled means that its kubelet runs, and a firewall stops both UDP and TCP between probers.
	ReasonProberFirewalled Reason = "ProberFirewalled"
	// ReasonProberRecovering means that the prober answers again, but has not met the promotion rule yet.
	ReasonProberRecovering Reason = "ProberRecovering"
)

// permittedActions has a row for each reason of a SUSPECT or INACTIVE peer. An ACTIVE peer permits no action.
var permittedActions = map[Reason]Action{
	ReasonUnreachable:      ActionTaint | ActionWithdraw | ActionKeepWithdrawn | ActionEvict,
	ReasonIsolated:         ActionTaint | ActionWithdraw | ActionKeepWithdrawn | ActionEvict,
	ReasonReceivesNothing:  ActionTaint | ActionWithdraw | ActionKeepWithdrawn | ActionEvict,
	ReasonSendsNothing:     ActionTaint | ActionWithdraw | ActionKeepWithdrawn | ActionEvict,
	ReasonPartitioned:      ActionTaint | ActionWithdraw | ActionKeepWithdrawn | ActionEvict,
	ReasonNodeHung:         ActionTaint | ActionWithdraw | ActionKeepWithdrawn | ActionEvict,
	ReasonRecovering:       ActionTaint | ActionKeepWithdrawn,
	ReasonNoEvidence:       ActionTaint | ActionKeepWithdrawn,
	ReasonLargePacketsLost: ActionTaint,

	ReasonNewConnectionsFail:    ActionTaint | ActionWithdraw | ActionKeepWithdrawn,
	ReasonClusterIPsUnreachable: ActionTaint,

	ReasonProberDown:          noAction,
	ReasonProberUnresponsive:  noAction,
	ReasonProberNotRegistered: noAction,
	ReasonProbesBlocked:       noAction,
	ReasonProberFirewalled:    noAction,
	ReasonProberRecovering:    noAction,
}

// Reasons of a Peer's other conditions. LinksHealthy also uses NoMainGroup and
// LargePacketsLost, Degraded uses LossyLinks, Reporting uses CutFromAPI, and ServicesReachable uses ClusterIPsUnreachable.
const (
	ReasonLinksWork    Reason = "LinksWork"
	ReasonLinkBroken   Reason = "LinkBroken"
	ReasonLossInLimits Reason = "LossInLimits"
	ReasonWriting      Reason = "Writing"
	ReasonSilent       Reason = "Silent"
	ReasonOutside      Reason = "Outside"

	ReasonClusterIPsReachable Reason = "ClusterIPsReachable"
	ReasonNameResolves        Reason = "NameResolves"
	ReasonLookupsFail         Reason = "LookupsFail"
)

// Reasons of the BackendReady condition.
const (
	ReasonChecksPass        Reason = "ChecksPass"
	ReasonNoChecks          Reason = "NoChecks"
	ReasonBackendUnknown    Reason = "BackendUnknown"
	ReasonBackendDegraded   Reason = "BackendDegraded"
	ReasonBackendOffline    Reason = "BackendOffline"
	ReasonNodeProblem       Reason = "NodeProblem"
	ReasonTooFewGPUs        Reason = "TooFewGPUs"
	ReasonPeerNotActive     Reason = "PeerNotActive"
	ReasonUnrecognizedState Reason = "UnrecognizedState"
)

// Reasons of a PeerObservation whose report was verified. A rejected one has the reason that peerwatch_rejections_total counts it by.
const (
	ReasonAccepted        Reason = "Accepted"
	ReasonSupersededEpoch Reason = "SupersededEpoch"
	ReasonExpired         Reason = "Expired"
	// ReasonObserverAbsent means that the observer is not reporting.
	ReasonObserverAbsent Reason = "ObserverAbsent"
	// ReasonProofPredatesInquiry means that the proof lacks the nonce of the target's latest verification.
	ReasonProofPredatesInquiry Reason = "ProofPredatesInquiry"
	// ReasonOvertaken means that another object holds a newer report of the same pair.
	ReasonOvertaken Reason = "Overtaken"
)
