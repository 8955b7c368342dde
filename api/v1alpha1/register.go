// Package v1alpha1 holds the kinds, and every public reason, label and annotation.
// It imports apimachinery only, so that the prober stays small.
//
// +kubebuilder:object:generate=true
// +groupName=peerwatch.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource names, as they appear in API paths.
const (
	PeerResource        = "peers"
	ObservationResource = "peerobservations"
	RoundResource       = "verificationrounds"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "peerwatch.io", Version: "v1alpha1"}

// AddToScheme registers every kind.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Peer{}, &PeerList{}, &PeerObservation{}, &PeerObservationList{}, &VerificationRound{}, &VerificationRoundList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
