package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PeerState is where a peer stands in the hysteresis machine.
//
// +kubebuilder:validation:Enum=ACTIVE;SUSPECT;INACTIVE
type PeerState string

// The states of a peer.
const (
	StateActive   PeerState = "ACTIVE"
	StateSuspect  PeerState = "SUSPECT"
	StateInactive PeerState = "INACTIVE"
)

// Decimal is a number from 0 to 1, written as a string.
//
// +kubebuilder:validation:MaxLength=5
// +kubebuilder:validation:Pattern=`^(0\.[0-9]{2,3}|1\.00)$`
type Decimal string

// PeerStatus is written by the controller only.
type PeerStatus struct {
	// state is ACTIVE, SUSPECT (its witnesses cannot reach it) or INACTIVE (it
	// stayed SUSPECT, with no proof of life, for the whole dead hold).
	// +optional
	State PeerState `json:"state,omitempty"`

	// reason is one stable CamelCase word for why the peer is in this state.
	// +optional
	Reason string `json:"reason,omitempty"`

	// message says who saw what, and in which direction.
	// +optional
	Message string `json:"message,omitempty"`

	// confidence is that of the best proof that the peer is reachable, from 0 to 1.
	// +optional
	Confidence Decimal `json:"confidence,omitempty"`

	// factors are the three numbers behind confidence.
	// +optional
	Factors *Factors `json:"factors,omitempty"`

	// proven is true once witnesses have proven the peer, and until it is next demoted.
	// +optional
	Proven bool `json:"proven,omitempty"`

	// acceptedEpoch is the highest epoch whose announcement was verified.
	// +optional
	AcceptedEpoch int64 `json:"acceptedEpoch,omitempty"`

	// endpoint is the address announced under the accepted epoch.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// publicKey is the key announced under the accepted epoch.
	// +optional
	// +kubebuilder:validation:MaxLength=44
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9+/]{43}=$`
	// +kubebuilder:validation:Format=""
	PublicKey []byte `json:"publicKey,omitempty"`

	// tally is how many witnesses have proof of the peer, out of those that report, such as 3/4.
	// +optional
	Tally string `json:"tally,omitempty"`

	// witnesses are the peers that probe this one.
	// +optional
	// +listType=atomic
	Witnesses []Contact `json:"witnesses,omitempty"`

	// targets are the peers that this one must probe.
	// +optional
	// +listType=atomic
	Targets []Contact `json:"targets,omitempty"`

	// inquiry is the latest verification of this peer.
	// +optional
	Inquiry *Inquiry `json:"inquiry,omitempty"`

	// hold is the dead hold. It is present while the peer is SUSPECT with no proof of life.
	// +optional
	Hold *Hold `json:"hold,omitempty"`

	// silence is present while the node is SUSPECT or INACTIVE with no proof of life.
	// It is absent for a fault of the prober alone.
	// +optional
	Silence *Silence `json:"silence,omitempty"`

	// serviceFailover lists the Service pods of a failing node.
	// +optional
	ServiceFailover *ServiceFailover `json:"serviceFailover,omitempty"`

	// relapses counts demotions that closely followed a recovery. Each makes the
	// peer stay good for longer before it returns.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Relapses int32 `json:"relapses,omitempty"`

	// writeLagSeconds is how late the API server has stored the probers' writes in the last minute, from 2 up
	// and rounded up to a power of two. Only the first Peer by name has it, for the next leader.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	WriteLagSeconds int32 `json:"writeLagSeconds,omitempty"`

	// backend is the peer's fitness for GPU work, as it signed it.
	// +optional
	Backend *Backend `json:"backend,omitempty"`

	// conditions are Active, Suspect and Inactive (exactly one is True), Ready,
	// Degraded, LinksHealthy, BackendReady and Reporting. ServicesReachable and
	// DNSHealthy are present once the prober has a result of those checks.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(c, c.lastTransitionTime >= timestamp('0001-01-01T00:00:00Z'))",message="lastTransitionTime must be an RFC 3339 time"
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Factors give confidence = proof x (0.40 + 0.60 x freshness) x witness.
type Factors struct {
	// proof is 1 for a direct signed answer, 0.9 for a relayed one, otherwise 0.
	Proof Decimal `json:"proof"`
	// freshness is 1 until the report is overdue, then falls to 0 at its expiry.
	Freshness Decimal `json:"freshness"`
	// witness is 0.50 if most other witnesses disagree; otherwise 0.85, 0.95 or 1 as 0, 1 or more agree.
	Witness Decimal `json:"witness"`
}

// Contact is all that a prober needs to talk to one neighbour, so that it
// watches no Peer but its own.
type Contact struct {
	// name is the neighbour's Peer.
	Name string `json:"name"`
	// uid is that Peer's UID, which scopes its epochs. An external peer has none here.
	// +optional
	UID types.UID `json:"uid,omitempty"`
	// epoch is the neighbour's accepted epoch.
	// +optional
	Epoch int64 `json:"epoch,omitempty"`
	// endpoint is where the neighbour listens.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// publicKey verifies what the neighbour signs.
	// +kubebuilder:validation:MaxLength=44
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9+/]{43}=$`
	// +kubebuilder:validation:Format=""
	PublicKey []byte `json:"publicKey"`
	// inquiry is the nonce that the target must sign into its answers. It is set only for
	// a prober that does not watch the VerificationRound.
	// +optional
	Inquiry int64 `json:"inquiry,omitempty"`
	// seeds are where to look for an external peer.
	// +optional
	// +listType=atomic
	Seeds []string `json:"seeds,omitempty"`
	// podAddress is the IP address of a target's replacement pod, whose prober has not announced itself.
	// +optional
	PodAddress string `json:"podAddress,omitempty"`
}

// Inquiry is a verification, which asks a peer and its witnesses to show that they are alive now. Its
// number is random, so a signature over it cannot have been made in advance.
type Inquiry struct {
	// number is what the peer and its witnesses must acknowledge.
	Number int64 `json:"number"`
	// open is true while acknowledgements are awaited.
	// +optional
	Open bool `json:"open,omitempty"`
	// previous is the number before, which still counts while this one is open.
	// +optional
	Previous int64 `json:"previous,omitempty"`
}

// Hold is the time that a SUSPECT peer must stay silent before it is INACTIVE.
type Hold struct {
	// since is when the hold began, for people to read.
	// +kubebuilder:validation:XValidation:rule="self >= timestamp('0001-01-01T00:00:00Z')",message="must be an RFC 3339 time"
	Since metav1.Time `json:"since"`
	// servedSeconds is saved in steps, and a new controller carries on from it.
	// Time in which no controller could see the API server is not counted.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	ServedSeconds int32 `json:"servedSeconds"`
	// totalSeconds is the length of the hold.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	TotalSeconds int32 `json:"totalSeconds"`
}

// Silence is an unbroken period with evidence against a node and no proof of life.
type Silence struct {
	// since is when the period began, by the API server's clock.
	// +kubebuilder:validation:XValidation:rule="self >= timestamp('0001-01-01T00:00:00Z')",message="must be an RFC 3339 time"
	Since metav1.Time `json:"since"`
	// seconds is its duration, which evict-after is compared with. It is stored in steps that grow with it,
	// and a new controller continues from it. Time in which no controller could observe the API server is not counted.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Seconds int32 `json:"seconds"`
}

// MaxListedPods bounds the two lists of a ServiceFailover together.
const MaxListedPods = 256

// ServiceFailover says which pods on a node were taken out of their Services, and which were not.
type ServiceFailover struct {
	// withdrawn are the pods that are out of their Services, each as namespace/name.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Withdrawn []string `json:"withdrawn,omitempty"`
	// kept are the pods that a rule keeps in their Services.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Kept []KeptPod `json:"kept,omitempty"`
	// unlistedPods counts the pods beyond the first 256, which are handled like the others.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	UnlistedPods int32 `json:"unlistedPods,omitempty"`
}

// KeptPod is a pod that stays in its Services although its node is failing.
type KeptPod struct {
	// pod is namespace/name.
	Pod string `json:"pod"`
	// reason is one stable CamelCase word for the rule that keeps it.
	Reason string `json:"reason"`
}

// BackendState is Unknown, None, Ready, Degraded or Offline. Any other word
// comes from a newer peer: it is kept, and is not Ready.
//
// +kubebuilder:validation:MaxLength=32
type BackendState string

// Backend describes a peer's GPUs and model servers.
type Backend struct {
	// state is Unknown, None (nothing is checked), Ready, Degraded or Offline.
	State BackendState `json:"state"`
	// message names the check that failed.
	// +optional
	Message string `json:"message,omitempty"`
	// summary gives the capabilities in a few words.
	// +optional
	Summary string `json:"summary,omitempty"`
	// address is the IP address of its model servers: its Node's, or an external peer's backend.address.
	// It is absent if that is loopback.
	// +optional
	Address string `json:"address,omitempty"`
	// gpus lists the GPUs by model.
	// +optional
	// +listType=atomic
	GPUs []GPU `json:"gpus,omitempty"`
	// models are the names that the model servers offer, as many as fit in an answer.
	// +optional
	// +listType=atomic
	Models []string `json:"models,omitempty"`
	// moreModels counts the names that did not fit.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MoreModels int32 `json:"moreModels,omitempty"`
}

// GPU is a number of like cards.
type GPU struct {
	// name is the product name.
	Name string `json:"name"`
	// count is how many there are.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Count int32 `json:"count"`
	// memoryMiB is the memory of each.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MemoryMiB int32 `json:"memoryMiB,omitempty"`
}
