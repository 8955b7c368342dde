package servicefailover

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// GetCacheOptions keeps in memory only the fields that the controller reads.
func GetCacheOptions() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&corev1.Service{}:            {Transform: trimObject},
		&discoveryv1.EndpointSlice{}: {Transform: trimObject},
	}
}

func trimObject(object any) (any, error) {
	if o, ok := object.(metav1.Object); ok {
		o.SetManagedFields(nil)
		o.SetOwnerReferences(nil)
	}
	switch o := object.(type) {
	case *corev1.Service:
		o.Labels, o.Annotations, o.Status = nil, nil, corev1.ServiceStatus{}
		o.Spec = corev1.ServiceSpec{PublishNotReadyAddresses: o.Spec.PublishNotReadyAddresses, InternalTrafficPolicy: o.Spec.InternalTrafficPolicy}
	case *discoveryv1.EndpointSlice:
		o.Annotations = nil
		for i, endpoint := range o.Endpoints {
			o.Endpoints[i] = discoveryv1.Endpoint{
				NodeName: endpoint.NodeName, Conditions: endpoint.Conditions, TargetRef: &corev1.ObjectReference{UID: getPodUID(endpoint)},
			}
		}
	}
	return object, nil
}
