package v1alpha1

// Reasons of Events on a Node.
const (
	ReasonPeerTainted   Reason = "PeerTainted"
	ReasonPeerUntainted Reason = "PeerUntainted"
)

// Reasons of Events on a pod that say what was done to it, or what is wrong with its settings.
const (
	ReasonEvictedFromPeer       Reason = "EvictedFromPeer"
	ReasonEvictionRefused       Reason = "EvictionRefused"
	ReasonEvictionFailed        Reason = "EvictionFailed"
	ReasonInvalidEvictAfter     Reason = "InvalidEvictAfter"
	ReasonWithdrawnFromServices Reason = "WithdrawnFromServices"
	ReasonRestoredToServices    Reason = "RestoredToServices"
	ReasonKeptInServices        Reason = "KeptInServices"
)

// Reasons that block both an eviction and a withdrawal, as HeldInService does.
const (
	ReasonStaleEvidence     Reason = "StaleEvidence"
	ReasonTooManyPeersDown  Reason = "TooManyPeersDown"
	ReasonHostNetworkProbes Reason = "HostNetworkProbes"
	ReasonObserveOnly       Reason = "ObserveOnly"
)

// Reasons that block only an eviction, as ProberDown and LargePacketsLost do.
const (
	ReasonDaemonSetPod        Reason = "DaemonSetPod"
	ReasonMirrorPod           Reason = "MirrorPod"
	ReasonNoController        Reason = "NoController"
	ReasonBrakeSettling       Reason = "BrakeSettling"
	ReasonPlacedOnFailedNode  Reason = "PlacedOnFailedNode"
	ReasonEvictionRateLimited Reason = "EvictionRateLimited"
)

// Reasons that block only a withdrawal.
const (
	ReasonOptedOut           Reason = "OptedOut"
	ReasonHostNetworkPod     Reason = "HostNetworkPod"
	ReasonLocalTrafficPolicy Reason = "LocalTrafficPolicy"
	ReasonCalledByAPIServer  Reason = "CalledByAPIServer"
	ReasonLastEndpoint       Reason = "LastEndpoint"
	ReasonNeededByDrain      Reason = "NeededByDrain"
)
