package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PeerObservation is one directed claim: what spec.observer saw of spec.target.
// It says nothing of the other direction.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=pwo,categories=peerwatch
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.observer`
// +kubebuilder:selectablefield:JSONPath=`.spec.target`
// +kubebuilder:printcolumn:name="Observer",type=string,JSONPath=`.spec.observer`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.target`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.spec.directStatus`
// +kubebuilder:printcolumn:name="Route",type=string,JSONPath=`.spec.route`
// +kubebuilder:printcolumn:name="Confidence",type=string,JSONPath=`.status.confidence`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Reported",type=date,JSONPath=`.spec.reportedAt`
// +kubebuilder:printcolumn:name="RTT-us",type=integer,priority=1,JSONPath=`.spec.latencyMicros`
// +kubebuilder:printcolumn:name="Loss-%",type=integer,priority=1,JSONPath=`.spec.lossPercent`
type PeerObservation struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the claim. Only report is believed; the other fields repeat it for people.
	// +required
	Spec PeerObservationSpec `json:"spec"`
	// status says what the controller made of the claim.
	// +optional
	Status PeerObservationStatus `json:"status,omitzero"`
}

// PeerObservationList is a list of PeerObservations.
//
// +kubebuilder:object:root=true
type PeerObservationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PeerObservation `json:"items"`
}

// DirectStatus is what came of challenging the target directly.
//
// +kubebuilder:validation:Enum=REACHABLE;DEGRADED;TIMEOUT;UNREACHABLE;SUSPECT;STALE;UNKNOWN
type DirectStatus string

// Route is how the evidence travelled.
//
// +kubebuilder:validation:Enum=Direct;Relay;Discovered;StaticSeed;Gossip
type Route string

// TCPResult is the outcome of a TCP connection to the target's prober pod.
//
// +kubebuilder:validation:Enum=Responded;NotRegistered;Accepted;Refused;NoReply;Filtered
type TCPResult string

// PeerName is the name of a Peer.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
type PeerName string

// PeerObservationSpec is written by a prober.
//
// +kubebuilder:validation:XValidation:rule="self.observer != self.target",message="a peer cannot observe itself",fieldPath=".target"
// +kubebuilder:validation:XValidation:rule="has(self.carrier) == (self.route == 'Gossip')",message="is required with route Gossip and forbidden with any other",fieldPath=".carrier"
// +kubebuilder:validation:XValidation:rule="has(self.carrier) == (self.?chainDepth.orValue(0) > 0)",message="must be at least 1 with a carrier and 0 without",fieldPath=".chainDepth"
// +kubebuilder:validation:XValidation:rule="has(self.carrier) == has(oldSelf.carrier) && (!has(self.carrier) || self.carrier == oldSelf.carrier)",message="is immutable",fieldPath=".carrier"
type PeerObservationSpec struct {
	// observer is the peer that probed and signed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Observer PeerName `json:"observer"`

	// target is the peer that was probed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Target PeerName `json:"target"`

	// carrier is the neighbour that wrote this for an observer cut from the API server.
	// +optional
	Carrier PeerName `json:"carrier,omitempty"`

	// observerEpoch is the epoch whose key signed the report.
	// +kubebuilder:validation:Minimum=1
	ObserverEpoch int64 `json:"observerEpoch"`

	// targetEpoch is the epoch of the target that was probed.
	// +kubebuilder:validation:Minimum=1
	TargetEpoch int64 `json:"targetEpoch"`

	// sequence rises with each report under one observerEpoch, and never wraps.
	// +kubebuilder:validation:Minimum=0
	Sequence int64 `json:"sequence"`

	// nonce breaks a tie between two reports with one sequence.
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{16}$`
	Nonce string `json:"nonce"`

	// reportedAt is the observer's own clock. No verdict compares it with another machine's.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[-0-9]{10}T[:0-9]{8}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	// +kubebuilder:validation:XValidation:rule="self >= timestamp('0001-01-01T00:00:00Z')",message="must be an RFC 3339 time"
	ReportedAt metav1.Time `json:"reportedAt"`

	// clockLeadSeconds is how far reportedAt was ahead of the API server's clock. It is
	// not signed, and serves only to show the report's age.
	// +optional
	ClockLeadSeconds int64 `json:"clockLeadSeconds,omitempty"`

	// directStatus is REACHABLE (answered) or DEGRADED (answered, but lossy or
	// slow), which vote for the target; TIMEOUT (silence) or UNREACHABLE (the
	// packet could not be sent), which vote against it; or SUSPECT (being
	// retried), STALE (overdue) or UNKNOWN (no evidence), which do not vote.
	DirectStatus DirectStatus `json:"directStatus"`

	// streak is for how many rounds this vote has stood.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Streak int32 `json:"streak,omitempty"`

	// route is Direct; Relay if only a neighbour could reach the target;
	// Discovered or StaticSeed for how an external peer was found; or Gossip if
	// a proxy writer wrote this.
	Route Route `json:"route"`

	// chainDepth is how many probers the report passed through.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2
	ChainDepth int32 `json:"chainDepth,omitempty"`

	// latencyMicros is the smoothed round-trip time.
	// +optional
	// +kubebuilder:validation:Minimum=0
	LatencyMicros int64 `json:"latencyMicros,omitempty"`

	// lossPercent is the share of recent attempts that got no answer.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	LossPercent int32 `json:"lossPercent,omitempty"`

	// largePacketsLost is true if small challenges are answered and full-size ones are not.
	// +optional
	LargePacketsLost bool `json:"largePacketsLost,omitempty"`

	// inbound is true if the target's own packets still reach an observer that gets no answers.
	// +optional
	Inbound bool `json:"inbound,omitempty"`

	// tcp is the outcome of a new TCP connection to a target that does not answer over UDP:
	// Responded, NotRegistered (it responded, but has no epoch), Accepted (a handshake and no
	// response) and Refused show that the pod network reaches the node. NoReply is a timeout.
	// Filtered means that the observer's connections to working peers fail too.
	// It is absent if the outcome is unknown.
	// +optional
	TCP TCPResult `json:"tcp,omitempty"`

	// newConnectionsFail is true if the target answers over UDP, while new TCP connections to it get no reply.
	// +optional
	NewConnectionsFail bool `json:"newConnectionsFail,omitempty"`

	// clean is true if the observer's other targets kept answering while this one fell silent.
	// +optional
	Clean bool `json:"clean,omitempty"`

	// windowMillis is how long a silence the observer allows this target. It
	// grows for a target whose silences keep ending by themselves.
	// +optional
	// +kubebuilder:validation:Minimum=0
	WindowMillis int64 `json:"windowMillis,omitempty"`

	// inquiry is the nonce of the latest verification of the target that this report answers.
	// +optional
	Inquiry int64 `json:"inquiry,omitempty"`

	// report is the claim as the observer signed it, with the target's last signed answer inside.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:Pattern=`^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$`
	Report []byte `json:"report"`
}

// Written is when the report was made, by the API server's clock.
func (s *PeerObservationSpec) Written() time.Time {
	return time.Unix(s.ReportedAt.Unix()-s.ClockLeadSeconds, 0)
}

// Writer is the peer whose prober owns the object.
func (s *PeerObservationSpec) Writer() PeerName {
	if s.Carrier != "" {
		return s.Carrier
	}
	return s.Observer
}

// ObjectName is the only name under which this claim is accepted. It begins
// with the writer, so that admission can keep a node from taking another's names.
func (s *PeerObservationSpec) ObjectName() string {
	const longestPrefix = 235
	prefix := string(s.Writer())
	if len(prefix) > longestPrefix {
		prefix = prefix[:longestPrefix] + "0" // the cut may have ended on a dot or a dash
	}
	sum := sha256.Sum256([]byte(s.Writer() + "/" + s.Observer + "/" + s.Target))
	return prefix + "." + hex.EncodeToString(sum[:8])
}

// PeerObservationStatus is written by the controller, and only when it
// changes: a routine refresh of the spec leaves it as it is.
type PeerObservationStatus struct {
	// accepted is true if the claim was verified and is the newest of its pair.
	// +optional
	Accepted *bool `json:"accepted,omitempty"`

	// reason is Accepted, or one stable word for why the claim does not count.
	// +optional
	Reason string `json:"reason,omitempty"`

	// message explains the reason.
	// +optional
	Message string `json:"message,omitempty"`

	// confidence is how far this claim proves that the target is reachable, from 0 to 1.
	// +optional
	Confidence Decimal `json:"confidence,omitempty"`

	// factors are the three numbers behind confidence.
	// +optional
	Factors *Factors `json:"factors,omitempty"`

	// highWater is the report that last changed this pair's vote or, while the
	// spec is refused, the last one accepted. A new controller refuses anything older.
	// +optional
	HighWater *HighWater `json:"highWater,omitempty"`
}

// HighWater is a position in the order of one pair's reports.
type HighWater struct {
	// observerUID is the UID of the observer's Peer, which scopes the epoch.
	ObserverUID string `json:"observerUID"`
	// observerEpoch is the epoch that the sequence belongs to.
	ObserverEpoch int64 `json:"observerEpoch"`
	// sequence is the report's sequence.
	Sequence int64 `json:"sequence"`
}
