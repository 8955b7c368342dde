package v1alpha1

// Condition types on a Peer.
const (
	ConditionActive       = "Active"
	ConditionSuspect      = "Suspect"
	ConditionInactive     = "Inactive"
	ConditionReady        = "Ready"
	ConditionDegraded     = "Degraded"
	ConditionLinksHealthy = "LinksHealthy"
	ConditionBackendReady = "BackendReady"
	// ConditionReporting is False while the peer's prober does not write to the API server.
	ConditionReporting = "Reporting"
	// ConditionServicesReachable and ConditionDNSHealthy are absent until the peer's prober has a result of that check.
	ConditionServicesReachable = "ServicesReachable"
	ConditionDNSHealthy        = "DNSHealthy"
)

// Reasons of the Ready condition while an operator's override is in force.
const (
	ReasonHeldInService    = "HeldInService"
	ReasonHeldOutOfService = "HeldOutOfService"
)

// What peerwatch puts on Nodes.
const (
	LabelReady        = "peerwatch.io/ready"
	LabelState        = "peerwatch.io/state"
	LabelBackendReady = "peerwatch.io/backend-ready"
	// LabelBackendAvailable exists only while the backend is Ready, for use as a topology key.
	LabelBackendAvailable = "peerwatch.io/backend-available"

	TaintUnreachable = "peerwatch.io/unreachable"
	TaintDegraded    = "peerwatch.io/degraded"
	TaintHeld        = "peerwatch.io/held"

	NodeConditionReachable = "PeerReachable"
)

// What users put on pods.
const (
	LabelEvict           = "peerwatch.io/evict"
	AnnotationEvictAfter = "peerwatch.io/evict-after"
	// LabelServiceFailover, with the value "false", keeps a pod in its Services when its node fails.
	LabelServiceFailover = "peerwatch.io/service-failover"
)

// What peerwatch puts on pods.
const (
	// PodConditionReachable is False while the pod is withdrawn from its Services, and absent otherwise.
	PodConditionReachable = "peerwatch.io/Reachable"
	// ReasonWithdrawn makes an admission policy refuse Ready=True.
	ReasonWithdrawn = "Withdrawn"
	// ReasonWithdrawnUntilKubeletReports does not, so that the pod returns even if no controller runs.
	ReasonWithdrawnUntilKubeletReports = "WithdrawnUntilKubeletReports"
)

// LabelTransient is set to "true" on a Peer or its Node to mark a machine that is expected to be switched off.
const LabelTransient = "peerwatch.io/transient"
