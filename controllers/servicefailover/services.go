package servicefailover

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

const (
	byNode    = "servicefailover.nodeName"
	byService = "servicefailover.service"
	// sliceController maintains the EndpointSlices that follow their pods' readiness.
	sliceController = "endpointslice-controller.k8s.io"
)

func indexSlices(indexer client.FieldIndexer) error {
	ctx, kind := context.Background(), &discoveryv1.EndpointSlice{}
	return errors.Join(
		indexer.IndexField(ctx, kind, byNode, func(o client.Object) []string { return getNodeNames(o.(*discoveryv1.EndpointSlice)) }),
		indexer.IndexField(ctx, kind, byService, func(o client.Object) []string { return []string{getServiceKey(o).String()} }),
	)
}

func (c *Controller) listSlices(ctx context.Context, index, value string) ([]discoveryv1.EndpointSlice, error) {
	var list discoveryv1.EndpointSliceList
	err := c.client.List(ctx, &list, client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

func getServiceKey(slice client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: slice.GetNamespace(), Name: slice.GetLabels()[discoveryv1.LabelServiceName]}
}

func getNodeNames(slice *discoveryv1.EndpointSlice) (names []string) {
	for _, endpoint := range slice.Endpoints {
		if endpoint.NodeName != nil {
			names = append(names, *endpoint.NodeName)
		}
	}
	return names
}

func getPodUID(endpoint discoveryv1.Endpoint) types.UID {
	if endpoint.TargetRef == nil {
		return ""
	}
	return endpoint.TargetRef.UID
}

func isEndpointReady(endpoint discoveryv1.Endpoint) bool {
	return ptr.Deref(endpoint.Conditions.Ready, true)
}

// membership is what the EndpointSlices say about one pod.
type membership struct {
	services []withdrawal.Service
	// admitsManager is true if the pod serves a webhook without which the manager could not start.
	admitsManager bool
}

// getMemberships returns, by UID, the pods of a failing node that back a Service that follows readiness.
func (c *Controller) getMemberships(ctx context.Context, name string, node withdrawal.Node) (map[types.UID]membership, error) {
	onNode, err := c.listSlices(ctx, byNode, name)
	if err != nil || len(onNode) == 0 {
		return nil, err
	}
	callers, err := c.getAPIServerCallees(ctx, node.Reporting && node.RunsAPIServer)
	if err != nil {
		return nil, err
	}
	memberships := map[types.UID]membership{}
	for i := range onNode {
		slice, key, service := &onNode[i], getServiceKey(&onNode[i]), &corev1.Service{}
		err := c.client.Get(ctx, key, service, client.UnsafeDisableDeepCopy)
		if slice.Labels[discoveryv1.LabelManagedBy] != sliceController || apierrors.IsNotFound(err) || service.Spec.PublishNotReadyAddresses {
			continue
		}
		siblings, listErr := c.listSlices(ctx, byService, key.String())
		if err := errors.Join(err, listErr); err != nil {
			return nil, err
		}
		facts := withdrawal.Service{
			HasOtherEndpoint:   c.isCoveredByWorkingNodes(ctx, slice, siblings, name),
			LocalTrafficPolicy: ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal,
			CalledByAPIServer:  callers.all.Has(key),
		}
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.NodeName, "") == name {
				m := memberships[getPodUID(endpoint)]
				memberships[getPodUID(endpoint)] = membership{append(m.services, facts), m.admitsManager || callers.admitManager.Has(key)}
			}
		}
	}
	return memberships, nil
}

// isCoveredByWorkingNodes reports whether each port of a slice has a ready endpoint of the same address family on a node that can serve.
func (c *Controller) isCoveredByWorkingNodes(ctx context.Context, slice *discoveryv1.EndpointSlice, siblings []discoveryv1.EndpointSlice, failingNode string) bool {
	isWorking := func(endpoint discoveryv1.Endpoint) bool {
		node := ptr.Deref(endpoint.NodeName, "")
		return isEndpointReady(endpoint) && node != failingNode && canServe(c.getPeer(ctx, node))
	}
	covered, coveredPorts := false, map[string]bool{}
	for _, sibling := range siblings {
		if sibling.AddressType == slice.AddressType && slices.ContainsFunc(sibling.Endpoints, isWorking) {
			covered = true
			for _, port := range sibling.Ports {
				coveredPorts[ptr.Deref(port.Name, "")] = true
			}
		}
	}
	return covered && !slices.ContainsFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool { return !coveredPorts[ptr.Deref(port.Name, "")] })
}
