package wire

import (
	"strings"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// MaxGossip keeps a gossip packet within the smallest IPv6 MTU.
const MaxGossip = 1200

// GossipEntry is a signed Report on its way between probers. A proxy writer can change only its depth.
type GossipEntry struct {
	ChainDepth int    `cbor:"1,keyasint"`
	Report     Signed `cbor:"2,keyasint"`
}

// Size bounds what the gossip entry adds to a packet.
func (r GossipEntry) Size() int { return len(r.Report) + 8 }

// Gossip is the payload of a KindGossip packet.
type Gossip []GossipEntry

// GossipRoom is how much of a gossip packet is left for gossip entries.
const GossipRoom = MaxGossip - headerSize - 2

// Packet returns the gossip entries as a packet.
func (g Gossip) Packet() Packet { return Packet{Kind: KindGossip, Payload: encode(g)} }

// Locate asks a peer for its own signed Announcement, or for the latest that it has of another.
type Locate struct {
	Name membership.Name `cbor:"1,keyasint"`
	// Asker is the asker's own Announcement, so that finding is mutual.
	Asker Signed `cbor:"2,keyasint,omitempty"`
}

// LocateSize is what a Locate is padded to, which is more than any announcement.
const LocateSize = 512

// Packet returns the question as a packet.
func (l Locate) Packet() Packet { return Packet{Kind: KindLocate, Payload: encode(l)} }

// Seeds is a list of host:port at which to look for a peer, in a form that keeps Contact comparable.
type Seeds string

// NewSeeds packs a list.
func NewSeeds(list []string) Seeds { return Seeds(strings.Join(list, " ")) }

// List unpacks it.
func (s Seeds) List() []string { return strings.Fields(string(s)) }

// OpenAnnouncement verifies an announcement of a peer whose key is already trusted.
func OpenAnnouncement(verify Verifier, trusted Contact, signed Signed) (Announcement, *membership.Rejection) {
	a, err := Peek[Announcement](signed)
	switch {
	case err != nil || len(signed) > LocateSize-headerSize:
		return a, membership.Reject(membership.Malformed, "announcement: cannot be decoded")
	case a.Peer.Name != trusted.Name:
		return a, membership.Reject(membership.WrongPeer, "announcement: signed for another peer")
	case a.Peer.Epoch == trusted.Epoch && a.Key == trusted.Key && a.Endpoint == trusted.Endpoint:
		return a, membership.Reject(membership.Duplicate, "announcement: already accepted")
	case a.Peer.Epoch <= trusted.Epoch:
		return a, membership.Reject(membership.SupersededEpoch, "endpointEpoch: %d is not above %d", a.Peer.Epoch, trusted.Epoch)
	case a.Peer.Epoch > membership.MaxExact:
		return a, membership.Reject(membership.Invalid, "endpointEpoch: too large")
	case !Probeable(a.Endpoint):
		return a, membership.Reject(membership.Invalid, "endpoint: not a unicast address with a port")
	case a.Key != trusted.Key || Verify[Announcement](verify, trusted.Key, signed) != nil:
		return a, membership.Reject(membership.BadSignature, "announcement: not signed by publicKey")
	}
	return a, nil
}
