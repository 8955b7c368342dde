package cluster

import (
	"context"
	"encoding/json"
	"net/netip"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// serviceName is the Service in front of the probers.
const serviceName = "peerwatch"

// GetAPIAddress returns the host and port of the API server, which in a pod is the ClusterIP of the Service kubernetes.
func (s *Store) GetAPIAddress() string { return s.api.Get().URL().Host }

// GetServiceAddress returns the ClusterIP and the port of the probers' Service, or the zero address if it does not exist.
func (s *Store) GetServiceAddress(ctx context.Context, namespace string) (netip.AddrPort, error) {
	raw, err := s.api.Get().AbsPath("/api/v1/namespaces", namespace, "services", serviceName).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return netip.AddrPort{}, nil
	}
	// k8s.io/api would double the prober's memory.
	var service struct {
		Spec struct {
			ClusterIP netip.Addr
			Ports     [1]struct{ Port uint16 }
		}
	}
	if err == nil {
		err = json.Unmarshal(raw, &service)
	}
	if err != nil {
		s.log.Warn("Cannot read the Service for the ClusterIP check", "namespace", namespace, "name", serviceName, "error", err)
	}
	return netip.AddrPortFrom(service.Spec.ClusterIP, service.Spec.Ports[0].Port), err
}
