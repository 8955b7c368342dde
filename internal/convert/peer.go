package convert

import (
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Announce puts a signed announcement into a spec, and leaves the operator's fields as they are.
func Announce(spec v1alpha1.PeerSpec, a wire.Announcement, signed wire.Signed) v1alpha1.PeerSpec {
	spec.NodeName, spec.EndpointEpoch = string(a.Peer.Name), int64(a.Peer.Epoch)
	spec.Endpoint, spec.PublicKey, spec.Announcement = a.Endpoint.String(), a.Key[:], signed
	return spec
}

// CheckAnnouncement refuses a spec whose readable fields are not those of its announcement.
func CheckAnnouncement(spec v1alpha1.PeerSpec) *membership.Rejection {
	a, err := wire.Peek[wire.Announcement](spec.Announcement)
	if err != nil {
		return membership.Reject(membership.Malformed, "announcement: cannot be decoded")
	}
	return agree(spec, Announce(spec, a, spec.Announcement))
}

// DecodeAssignment reads what a status tells its prober.
func DecodeAssignment(status *v1alpha1.PeerStatus) wire.Assignment {
	a := wire.Assignment{
		Accepted: membership.Epoch(status.AcceptedEpoch),
		Targets:  mapSlice(status.Targets, DecodeContact), Witnesses: mapSlice(status.Witnesses, DecodeContact),
	}
	if status.Inquiry != nil {
		a.Verification = membership.VerificationNonce(status.Inquiry.Number)
	}
	return a
}

// IsReporting reports whether the stored status says that the peer's prober writes to the API server.
func IsReporting(peer *v1alpha1.Peer) bool {
	return meta.IsStatusConditionTrue(peer.Status.Conditions, v1alpha1.ConditionReporting)
}

// DecodeContact reads a stored contact.
func DecodeContact(c v1alpha1.Contact) wire.Contact {
	contact := wire.Contact{
		Name: membership.Name(c.Name), UID: membership.UID(c.UID), Epoch: membership.Epoch(c.Epoch),
		Verification: membership.VerificationNonce(c.Inquiry), Seeds: wire.NewSeeds(c.Seeds),
	}
	contact.Endpoint, _ = netip.ParseAddrPort(c.Endpoint) // empty until an external peer is found
	contact.PodAddress, _ = netip.ParseAddr(c.PodAddress) // empty while the announced prober is the current one
	copy(contact.Key[:], c.PublicKey)
	return contact
}

// DecodeAcceptedContact returns how to reach and believe a Peer, or nil if the controller has accepted no epoch of it.
func DecodeAcceptedContact(peer *v1alpha1.Peer) *wire.Contact {
	s := &peer.Status
	if s.AcceptedEpoch == 0 {
		return nil
	}
	c := DecodeContact(v1alpha1.Contact{Name: peer.Name, Epoch: s.AcceptedEpoch, Endpoint: s.Endpoint, PublicKey: s.PublicKey})
	if peer.Spec.External == nil {
		c.UID = membership.UID(peer.UID)
	}
	return &c
}

// EncodeContact is the inverse of DecodeContact.
func EncodeContact(c wire.Contact) v1alpha1.Contact {
	stored := v1alpha1.Contact{
		Name: string(c.Name), UID: types.UID(c.UID), Epoch: int64(c.Epoch), PublicKey: c.Key[:], Inquiry: int64(c.Verification),
		Seeds: c.Seeds.List(),
	}
	if c.Endpoint.IsValid() {
		stored.Endpoint = c.Endpoint.String()
	}
	if c.PodAddress.IsValid() {
		stored.PodAddress = c.PodAddress.String()
	}
	return stored
}

// DecodeBackend reads a stored backend.
func DecodeBackend(b *v1alpha1.Backend) membership.Backend {
	if b == nil {
		return membership.Backend{}
	}
	address, _ := netip.ParseAddr(b.Address) // empty for loopback
	return membership.Backend{
		Address: address, State: membership.BackendState(b.State), Message: b.Message, Models: b.Models, MoreModels: b.MoreModels,
		GPUs: mapSlice(b.GPUs, func(g v1alpha1.GPU) membership.GPU { return membership.GPU(g) }),
	}
}

// EncodeBackend is the inverse of DecodeBackend.
func EncodeBackend(b membership.Backend) *v1alpha1.Backend {
	if b.State == "" {
		b.State = membership.BackendUnknown
	}
	summary := mapSlice(b.GPUs, func(g membership.GPU) string { return fmt.Sprintf("%dx %s", g.Count, g.Name) })
	switch models := len(b.Models) + int(b.MoreModels); {
	case models == 1 && b.MoreModels == 0:
		summary = append(summary, b.Models[0])
	case models > 0:
		summary = append(summary, fmt.Sprintf("%d models", models))
	}
	address, _ := b.Address.MarshalText() // never fails, and is empty for none
	return &v1alpha1.Backend{
		State: v1alpha1.BackendState(b.State), Message: b.Message, Models: b.Models, MoreModels: b.MoreModels,
		GPUs:    mapSlice(b.GPUs, func(g membership.GPU) v1alpha1.GPU { return v1alpha1.GPU(g) }),
		Summary: strings.Join(summary, ", "), Address: string(address),
	}
}

// EncodeDecimal writes a number from 0 to 1 with two places, or three where it needs them.
func EncodeDecimal(x float64) v1alpha1.Decimal {
	return v1alpha1.Decimal(strings.TrimSuffix(fmt.Sprintf("%.3f", x), "0"))
}

// EncodeFactors returns a confidence and its factors as they are stored.
func EncodeFactors(f membership.Factors) (v1alpha1.Decimal, *v1alpha1.Factors) {
	if f == (membership.Factors{}) {
		return EncodeDecimal(0), nil
	}
	return EncodeDecimal(f.Confidence()), &v1alpha1.Factors{Proof: EncodeDecimal(f.Proof), Freshness: EncodeDecimal(f.Freshness), Witness: EncodeDecimal(f.Witness)}
}

func mapSlice[From, To any](in []From, convert func(From) To) []To {
	var out []To
	for _, v := range in {
		out = append(out, convert(v))
	}
	return out
}
