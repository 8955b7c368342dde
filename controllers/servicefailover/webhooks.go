package servicefailover

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// apiServerCallees are the Services that the API server calls.
type apiServerCallees struct {
	all sets.Set[client.ObjectKey]
	// admitManager are the webhooks whose failure would keep the manager from being created or from leading.
	admitManager sets.Set[client.ObjectKey]
}

// extensionCache holds the Services behind APIServices and conversion webhooks. Their
// objects are large and are needed only for a cut-off server node, so they are not watched.
type extensionCache struct {
	mu       sync.Mutex
	services sets.Set[client.ObjectKey]
	listedAt time.Time
}

const (
	extensionCacheTTL = time.Minute
	extensionPageSize = 50
)

var extensionKinds = map[schema.GroupVersionKind][]string{
	{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIServiceList"}:             {"spec", "service"},
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinitionList"}: {"spec", "conversion", "webhook", "clientConfig", "service"},
}

func (c *Controller) getAPIServerCallees(ctx context.Context, includeExtensions bool) (apiServerCallees, error) {
	callees := apiServerCallees{sets.New[client.ObjectKey](), sets.New[client.ObjectKey]()}
	var mutating admissionv1.MutatingWebhookConfigurationList
	var validating admissionv1.ValidatingWebhookConfigurationList
	err := errors.Join(c.client.List(ctx, &mutating, client.UnsafeDisableDeepCopy), c.client.List(ctx, &validating, client.UnsafeDisableDeepCopy))
	for _, configuration := range mutating.Items {
		for _, webhook := range configuration.Webhooks {
			callees.addWebhook(webhook.ClientConfig.Service, webhook.FailurePolicy, webhook.Rules)
		}
	}
	for _, configuration := range validating.Items {
		for _, webhook := range configuration.Webhooks {
			callees.addWebhook(webhook.ClientConfig.Service, webhook.FailurePolicy, webhook.Rules)
		}
	}
	if includeExtensions && err == nil {
		var extensions sets.Set[client.ObjectKey]
		extensions, err = c.getExtensionServices(ctx)
		callees.all = callees.all.Union(extensions)
	}
	return callees, err
}

func (a apiServerCallees) addWebhook(service *admissionv1.ServiceReference, failurePolicy *admissionv1.FailurePolicyType, rules []admissionv1.RuleWithOperations) {
	if service == nil {
		return
	}
	key := client.ObjectKey{Namespace: service.Namespace, Name: service.Name}
	a.all.Insert(key)
	if ptr.Deref(failurePolicy, admissionv1.Fail) == admissionv1.Fail && slices.ContainsFunc(rules, matchesManagerResources) {
		a.admitManager.Insert(key)
	}
}

// matchesManagerResources reports whether a rule covers a resource that is written when the manager starts or restores a pod.
func matchesManagerResources(rule admissionv1.RuleWithOperations) bool {
	return slices.ContainsFunc(rule.Resources, func(name string) bool {
		resource, _, _ := strings.Cut(name, "/")
		return slices.Contains([]string{"*", "pods", "bindings", "replicasets", "deployments", "serviceaccounts", "leases", "peers"}, resource)
	})
}

func (c *Controller) getExtensionServices(ctx context.Context) (sets.Set[client.ObjectKey], error) {
	cached := &c.extensions
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if cached.services != nil && c.clock.Since(cached.listedAt) < extensionCacheTTL {
		return cached.services, nil
	}
	services := sets.New[client.ObjectKey]()
	for kind, path := range extensionKinds {
		for token, more := "", true; more; more = token != "" {
			var page unstructured.UnstructuredList
			page.SetGroupVersionKind(kind)
			if err := c.live.List(ctx, &page, client.Limit(extensionPageSize), client.Continue(token)); err != nil {
				return nil, err
			}
			for _, item := range page.Items {
				// Both are empty for an object that names no Service.
				namespace, _, _ := unstructured.NestedString(item.Object, append(path, "namespace")...)
				name, _, _ := unstructured.NestedString(item.Object, append(path, "name")...)
				services.Insert(client.ObjectKey{Namespace: namespace, Name: name})
			}
			token = page.GetContinue()
		}
	}
	cached.services, cached.listedAt = services, c.clock.Now()
	return services, nil
}
