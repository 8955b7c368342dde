package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Peer is one machine as its neighbours see it. A Peer in the cluster has the
// name of its Node and is owned by it. Its prober writes the spec, and the
// controller writes the verdict into the status.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=pwp,categories=peerwatch
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Confidence",type=string,JSONPath=`.status.confidence`
// +kubebuilder:printcolumn:name="Witnesses",type=string,JSONPath=`.status.tally`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Epoch",type=integer,JSONPath=`.status.acceptedEpoch`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Endpoint",type=string,priority=1,JSONPath=`.status.endpoint`
// +kubebuilder:printcolumn:name="Backend",type=string,priority=1,JSONPath=`.status.backend.state`
// +kubebuilder:printcolumn:name="Capabilities",type=string,priority=1,JSONPath=`.status.backend.summary`
// +kubebuilder:validation:XValidation:rule="!has(self.spec.nodeName) || self.spec.nodeName == self.metadata.name",message="must equal metadata.name",fieldPath=".spec.nodeName"
type Peer struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says who the peer is and where it listens.
	// +required
	Spec PeerSpec `json:"spec"`
	// status is the controller's verdict.
	// +optional
	Status PeerStatus `json:"status,omitzero"`
}

// Outlived reports whether the Peer is owned by another Node than the one that has its name now.
func (p *Peer) Outlived(node metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(p)
	return owner != nil && owner.UID != node.GetUID()
}

// PeerList is a list of Peers.
//
// +kubebuilder:object:root=true
type PeerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Peer `json:"items"`
}

// The rules sit on the spec, not on its fields, because a rule on an optional
// field does not run when a writer removes that field.
//
// One stored value that Go cannot decode would stop every list. The server takes
// an array for any string that has a format, takes times that Go cannot parse,
// and does not bound an int32. So in both kinds bytes have a pattern in place of
// a format, a rule reads each time, and each int32 has a range.

// PeerSpec is written by the peer's own prober, except for override and
// external, which only an operator may set.
//
// +kubebuilder:validation:XValidation:rule="has(self.nodeName) != has(self.external)",message="set exactly one of nodeName and external",fieldPath=".nodeName"
// +kubebuilder:validation:XValidation:rule="has(self.nodeName) == has(oldSelf.nodeName)",message="cannot be added or removed",fieldPath=".nodeName"
// +kubebuilder:validation:XValidation:rule="[has(self.endpointEpoch), has(self.endpoint), has(self.publicKey), has(self.announcement)].all(set, set == has(self.nodeName))",message="endpointEpoch, endpoint, publicKey and announcement are required with nodeName and forbidden without it",fieldPath=".endpointEpoch"
// +kubebuilder:validation:XValidation:rule="!has(self.endpointEpoch) || !has(oldSelf.endpointEpoch) || self.endpointEpoch - oldSelf.endpointEpoch in [0, 1]",message="may only stay or rise by one",fieldPath=".endpointEpoch"
// +kubebuilder:validation:XValidation:rule="!has(self.endpoint) || !has(oldSelf.endpoint) || self.endpointEpoch != oldSelf.endpointEpoch || self.endpoint == oldSelf.endpoint",message="may change only with a new endpointEpoch",fieldPath=".endpoint"
// +kubebuilder:validation:XValidation:rule="!has(self.publicKey) || !has(oldSelf.publicKey) || self.endpointEpoch != oldSelf.endpointEpoch || self.publicKey == oldSelf.publicKey",message="may change only with a new endpointEpoch",fieldPath=".publicKey"
type PeerSpec struct {
	// nodeName is the Node that the prober runs on. A peer outside the cluster has none.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	NodeName string `json:"nodeName,omitempty"`

	// endpoint is the UDP address that answers challenges, such as 10.42.1.7:7947 or [fd00::7]:7947.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^([0-9]{1,3}(\.[0-9]{1,3}){3}|\[[0-9a-f:.]+\]):[0-9]{1,5}$`
	Endpoint string `json:"endpoint,omitempty"`

	// endpointEpoch rises by one each time the prober starts or moves. A higher
	// epoch voids all that was said under a lower one.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=9007199254740991
	EndpointEpoch int64 `json:"endpointEpoch,omitempty"`

	// publicKey is the Ed25519 key that signs for this epoch.
	// +optional
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:MaxLength=44
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9+/]{43}=$`
	PublicKey []byte `json:"publicKey,omitempty"`

	// announcement is the prober's signature over its name, epoch, endpoint and
	// key. The controller believes the fields above only if it agrees with them.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:Pattern=`^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$`
	Announcement []byte `json:"announcement,omitempty"`

	// heartbeat is a signed sign of life. The prober writes it to answer an
	// verification, or while it has nobody to probe.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:Pattern=`^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$`
	Heartbeat []byte `json:"heartbeat,omitempty"`

	// override holds the peer in or out of service, whatever its witnesses say.
	// +optional
	Override *Override `json:"override,omitempty"`

	// external enrols a machine outside the cluster. Deleting the Peer revokes it.
	// +optional
	External *External `json:"external,omitempty"`
}

// OverrideMode is the direction of an operator's hold.
//
// +kubebuilder:validation:Enum=InService;OutOfService
type OverrideMode string

// The directions of an operator's hold.
const (
	InService    OverrideMode = "InService"
	OutOfService OverrideMode = "OutOfService"
)

// Override is an operator's decision. It changes Ready and what is done to the
// Node; the state goes on following the evidence.
type Override struct {
	// mode is InService (no taint, no eviction) or OutOfService (no new pods).
	// +required
	Mode OverrideMode `json:"mode"`

	// reason tells the next operator why.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[^\x00-\x1f\x7f-\x9f]*$`
	Reason string `json:"reason"`

	// expiresAt ends the hold. Without it the hold lasts until it is removed.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[-0-9]{10}T[:0-9]{8}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$`
	// +kubebuilder:validation:XValidation:rule="self >= timestamp('0001-01-01T00:00:00Z')",message="must be an RFC 3339 time"
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// InForce reports whether the hold exists and has not expired.
func (o *Override) InForce(now time.Time) bool {
	return o != nil && (o.ExpiresAt == nil || now.Before(o.ExpiresAt.Time))
}

// External is the enrolment of a peer that has no Node.
type External struct {
	// publicKey is the only key trusted to speak for this peer.
	// +required
	// +kubebuilder:validation:MaxLength=44
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9+/]{43}=$`
	// +kubebuilder:validation:Format=""
	PublicKey []byte `json:"publicKey"`

	// seeds are names or addresses, each with a port, at which to look for the peer.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=259
	// +kubebuilder:validation:items:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9.])?|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$`
	Seeds []string `json:"seeds,omitempty"`
}
