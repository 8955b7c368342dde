// Package cluster reads what the plugin shows, through the user's own credentials.
package cluster

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/apiconfig"
)

// Client talks to one API server.
type Client struct {
	client.WithWatch
	// Host is the API server's address.
	Host string
	apiconfig.Clock
}

// New makes no request.
func New(config *rest.Config) (*Client, error) {
	c := &Client{Host: config.Host}
	config = rest.CopyConfig(config)
	config.QPS = -1 // a command makes few requests, and cleanup bounds its own
	config.Wrap(c.Clock.Read)

	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme,
		coordinationv1.AddToScheme, admissionv1.AddToScheme)
	err := builder.AddToScheme(scheme)
	if err != nil {
		return nil, err
	}
	c.WithWatch, err = client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: fixedMapper(), FieldOwner: "kubectl-peers"})
	return c, err
}

// fixedMapper spares discovery, and so cannot take another project's peers for ours.
func fixedMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	add := func(version schema.GroupVersion, scope meta.RESTScope, kinds ...string) {
		for _, kind := range kinds {
			mapper.Add(version.WithKind(kind), scope)
		}
	}
	add(v1alpha1.GroupVersion, meta.RESTScopeRoot, "Peer", "PeerObservation")
	add(corev1.SchemeGroupVersion, meta.RESTScopeRoot, "Node")
	add(corev1.SchemeGroupVersion, meta.RESTScopeNamespace, "Pod", "Event")
	add(appsv1.SchemeGroupVersion, meta.RESTScopeNamespace, "DaemonSet", "Deployment", "StatefulSet", "ReplicaSet", "ControllerRevision")
	add(batchv1.SchemeGroupVersion, meta.RESTScopeNamespace, "Job", "CronJob")
	add(coordinationv1.SchemeGroupVersion, meta.RESTScopeNamespace, "Lease")
	add(admissionv1.SchemeGroupVersion, meta.RESTScopeRoot, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	return mapper
}
