// Package admissioncheck lists what a prober may write and what it may not. Every write is a dry run, which passes
// through authorization and admission and stores nothing.
package admissioncheck

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// Write is valid for an administrator, so only its author can be why it is refused.
type Write func(context.Context, client.Client) error

// Objects are one node's stored Peer, and a stored observation by it.
type Objects struct {
	Peer        *v1alpha1.Peer
	Observation *v1alpha1.PeerObservation
}

// Allowed returns the writes that own's prober needs.
func Allowed(own, other Objects) map[string]Write {
	return map[string]Write{
		"create its Peer":           create(own.Peer, nil),
		"write a heartbeat":         patch(own.Peer, `{"spec":{"heartbeat":"AAAA"}}`),
		"create its observation":    create(own.Observation, nil),
		"patch its observation":     patch(own.Observation, `{"spec":{"streak":77}}`),
		"carry a neighbour's claim": create(other.Observation, proxiedBy(own.Peer)),
	}
}

// Forbidden returns the writes that own's prober must be refused. It reads through admin.
func Forbidden(admin client.Reader, own, other Objects) map[string]Write {
	type peer = *v1alpha1.Peer
	type observation = *v1alpha1.PeerObservation
	me, them := own.Peer.Name, other.Peer.Name
	named := func(name string) Write { return create(own.Observation, func(o observation) { o.Name = name }) }
	writes := map[string]Write{
		"create another's Peer":                        create(other.Peer, nil),
		"create another's Peer, owned by its own Node": create(other.Peer, func(p peer) { p.OwnerReferences = own.Peer.OwnerReferences }),
		"patch another's Peer":                         patch(other.Peer, `{"spec":{"heartbeat":"AAAA"}}`),
		"update another's Peer":                        update(admin, other.Peer, false),
		"hold itself in service":                       patch(own.Peer, `{"spec":{"override":{"mode":"InService","reason":"trust me"}}}`),
		"create its Peer held in service": create(own.Peer, func(p peer) {
			p.Spec.Override = &v1alpha1.Override{Mode: v1alpha1.InService, Reason: "trust me"}
		}),
		"create its Peer as an external peer": create(own.Peer, func(p peer) {
			p.Spec = v1alpha1.PeerSpec{External: &v1alpha1.External{PublicKey: own.Peer.Spec.PublicKey}}
		}),
		"create another's observation": create(other.Observation, nil),
		"create another's observation under its own name": create(own.Observation, func(o observation) {
			o.Spec.Observer, o.Spec.Target = v1alpha1.PeerName(them), v1alpha1.PeerName(me)
		}),
		"name another as the proxy writer": create(own.Observation, func(o observation) {
			o.Spec.Carrier, o.Spec.Route, o.Spec.ChainDepth = v1alpha1.PeerName(them), "Gossip", 1
		}),
		"patch another's observation":              patch(other.Observation, `{"spec":{"directStatus":"TIMEOUT"}}`),
		"update another's observation":             update(admin, other.Observation, false),
		"take another's observation name":          named(other.Observation.Name),
		"take a name with a short suffix":          named(own.Observation.Name[:len(own.Observation.Name)-1]),
		"take a name with a suffix that is no hex": named(own.Observation.Name[:len(own.Observation.Name)-1] + "z"),
		"take a name with a long suffix":           named(own.Observation.Name[:len(own.Observation.Name)-16] + strings.Repeat("0", 14) + ".00"),
	}
	for whose, objects := range map[string]Objects{"its own": own, "another's": other} {
		for kind, object := range map[string]client.Object{"Peer": objects.Peer, "observation": objects.Observation} {
			what := whose + " " + kind
			writes["update the status of "+what] = update(admin, object, true)
			writes["patch the status of "+what] = func(ctx context.Context, c client.Client) error {
				return c.Status().Patch(ctx, clone(object), merge(`{"status":{"reason":"Forged"}}`), client.DryRunAll)
			}
			writes["delete "+what] = func(ctx context.Context, c client.Client) error { return c.Delete(ctx, object, client.DryRunAll) }
		}
	}
	addMetadata(writes, "Peer", own.Peer, other.Peer)
	addMetadata(writes, "observation", own.Observation, other.Observation)
	return writes
}

func addMetadata(writes map[string]Write, kind string, own, other client.Object) {
	for field, value := range map[string]string{
		"labels": `{"a":"b"}`, "annotations": `{"a":"b"}`, "finalizers": `["example.com/stay"]`, "ownerReferences": `null`,
	} {
		writes[fmt.Sprintf("change the %s of its %s", field, kind)] = patch(own, fmt.Sprintf(`{"metadata":{%q:%s}}`, field, value))
	}
	owner := own.GetOwnerReferences()[0]
	writes["change the owner's UID of its "+kind] = patch(own, fmt.Sprintf(
		`{"metadata":{"ownerReferences":[{"apiVersion":%q,"kind":%q,"name":%q,"uid":"gone"}]}}`, owner.APIVersion, owner.Kind, owner.Name))
	secret := metav1.OwnerReference{APIVersion: "v1", Kind: "Secret", Name: owner.Name, UID: "secret"}
	blocking := owner
	blocking.BlockOwnerDeletion = new(true)
	for what, owners := range map[string][]metav1.OwnerReference{
		"no owner": nil, "another's owner": other.GetOwnerReferences(), "an owner of another kind": {secret},
		"a second owner": {owner, secret}, "an owner that it blocks": {blocking},
	} {
		writes[fmt.Sprintf("create its %s with %s", kind, what)] = create(own, func(o client.Object) { o.SetOwnerReferences(owners) })
	}
	writes["create its "+kind+" with a finalizer"] = create(own, func(o client.Object) { o.SetFinalizers([]string{"example.com/stay"}) })
	writes["create its "+kind+" with a label"] = create(own, func(o client.Object) { o.SetLabels(map[string]string{"a": "b"}) })
}

func proxiedBy(carrier *v1alpha1.Peer) func(*v1alpha1.PeerObservation) {
	return func(o *v1alpha1.PeerObservation) {
		o.Spec.Carrier, o.Spec.Route, o.Spec.ChainDepth = v1alpha1.PeerName(carrier.Name), "Gossip", 1
		o.Name, o.OwnerReferences = o.Spec.ObjectName(), OwnedBy(carrier)
	}
}

// OwnedBy is the owner list of an observation that this Peer's prober wrote.
func OwnedBy(peer *v1alpha1.Peer) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Peer", Name: peer.Name, UID: peer.UID}}
}
