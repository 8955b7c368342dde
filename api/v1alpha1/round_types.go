package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RoundName is the name of the cluster's only VerificationRound.
const RoundName = "cluster"

// VerificationRound asks suspected peers and their witnesses to show that they are alive now. There is one, named
// cluster, and every prober watches it. The controller writes it at most once a second, and only when a peer has a new nonce.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="metadata.name must be cluster"
type VerificationRound struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is written by the controller only.
	// +required
	Spec VerificationRoundSpec `json:"spec"`
}

// VerificationRoundList is a list of VerificationRounds.
//
// +kubebuilder:object:root=true
type VerificationRoundList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []VerificationRound `json:"items"`
}

// VerificationRoundSpec lists the suspects.
type VerificationRoundSpec struct {
	// suspects are the peers whose proofs must contain a nonce. Being listed does not mean that a peer is failing:
	// it stays until the first write after it has been healthy for the lifetime of a report.
	// +optional
	// +listType=map
	// +listMapKey=name
	Suspects []Suspect `json:"suspects,omitempty"`
}

// Suspect is the latest verification of one peer.
type Suspect struct {
	// name is the Peer.
	Name string `json:"name"`
	// nonce is the random number that the peer and its witnesses must acknowledge, and that the peer must sign into its answers.
	Nonce int64 `json:"nonce"`
	// renewOnly is true if a witness that reports the peer as failed need not report again. It is set in a mass failure.
	// +optional
	RenewOnly bool `json:"renewOnly,omitempty"`
}
