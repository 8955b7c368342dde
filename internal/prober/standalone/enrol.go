package standalone

import (
	"encoding/base64"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v2"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/wire"
)

func encodeKey(key wire.PublicKey) string { return base64.StdEncoding.EncodeToString(key[:]) }

// Manifest returns the Peer that enrols this machine in a cluster.
func (s *Store) Manifest(seeds []string) ([]byte, error) {
	seeds, err := seedSet(seeds)
	if err != nil {
		return nil, err
	}
	key := s.key.Public()
	return kubeyaml.Marshal(v1alpha1.Peer{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: "Peer",
		Name: string(s.config.Name),
		Spec: v1alpha1.PeerSpec{External: &v1alpha1.External{PublicKey: key[:], Seeds: seeds}},
	})
}

// Entry returns what other machines add to their list of peers to trust this one.
func (s *Store) Entry(seeds []string) ([]byte, error) {
	seeds, err := seedSet(seeds)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal([]peerEntry{{s.config.Name, encodeKey(s.key.Public()), seeds}})
}

func seedSet(seeds []string) ([]string, error) {
	seeds = slices.Compact(slices.Sorted(slices.Values(seeds))) // the schema wants a set
	if err := checkSeeds(seeds); err != nil {
		return nil, fmt.Errorf("--seed: %w", err)
	}
	return seeds, nil
}
