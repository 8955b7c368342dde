package wire

import (
	"net/netip"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// ID names one run of one peer.
type ID struct {
	Name  membership.Name  `cbor:"1,keyasint"`
	UID   membership.UID   `cbor:"2,keyasint,omitempty"`
	Epoch membership.Epoch `cbor:"3,keyasint"`
}

// Contact is how to reach and believe a peer.
type Contact struct {
	ID
	Endpoint netip.AddrPort
	Key      PublicKey
	// Verification is the number that a target must sign into its answers.
	Verification membership.VerificationNonce
	Seeds        Seeds
	// PodAddress is the address of a target's replacement pod, whose prober has not announced itself.
	PodAddress netip.Addr
}

// IsExternal reports whether the peer has no Node. It then cannot know the UID of
// its Peer, and keeps one key, and its own count of epochs, for life.
func (id ID) IsExternal() bool { return id.UID == "" }

// Assignment is all that a prober is told.
type Assignment struct {
	// Accepted is the prober's own epoch as the controller knows it.
	Accepted membership.Epoch
	// Verification is the latest verification of the prober's own peer.
	Verification       membership.VerificationNonce
	Targets, Witnesses []Contact
}

// Equal reports whether the two say the same.
func (a Assignment) Equal(b Assignment) bool {
	return a.Accepted == b.Accepted && a.Verification == b.Verification &&
		slices.Equal(a.Targets, b.Targets) && slices.Equal(a.Witnesses, b.Witnesses)
}

// Suspect is one entry of the verification round.
type Suspect struct {
	Name  membership.Name
	Nonce membership.VerificationNonce
	// RenewOnly exempts the witnesses that report a failure from acknowledging.
	RenewOnly bool
}

// Round is the verification round, which all probers read.
type Round []Suspect

// Announcement binds an epoch to an endpoint and a key.
type Announcement struct {
	Peer     ID             `cbor:"1,keyasint"`
	Endpoint netip.AddrPort `cbor:"2,keyasint"`
	Key      PublicKey      `cbor:"3,keyasint"`
	// WatchesRound is true if the prober reads the verification round. Any other gets its nonces in its Assignment.
	WatchesRound bool `cbor:"4,keyasint,omitempty"`
}

// Probeable reports whether an endpoint can be one machine's. Challenges go to
// no other, so a Byzantine node cannot aim its witnesses at a whole network.
func Probeable(endpoint netip.AddrPort) bool {
	a := endpoint.Addr()
	return endpoint.Port() != 0 && a.Zone() == "" && (a.IsGlobalUnicast() || a.IsLoopback())
}

// Challenge asks for a signature over the packet's nonce. It is not signed itself.
type Challenge struct {
	Observer     membership.Name              `cbor:"1,keyasint"`
	Verification membership.VerificationNonce `cbor:"2,keyasint,omitempty"`
	Relayed      bool                         `cbor:"3,keyasint,omitempty"`
}

// Answer is the only proof that a peer is reachable.
type Answer struct {
	Target    ID               `cbor:"1,keyasint"`
	Challenge Challenge        `cbor:"2,keyasint"`
	Nonce     membership.Nonce `cbor:"3,keyasint"`
	Time      membership.Stamp `cbor:"4,keyasint"`
	// MaxPacket is the largest UDP payload that the target's interface carries whole.
	MaxPacket int                `cbor:"5,keyasint,omitempty"`
	Backend   membership.Backend `cbor:"6,keyasint"`
	// Throttled is true if the target's process has recently run late, so lost or slow answers say nothing about the link.
	Throttled  bool                  `cbor:"7,keyasint,omitempty"`
	SelfChecks membership.SelfChecks `cbor:"8,keyasint,omitzero"`
	// CannotConnect is true if most of the target's own new TCP connections have recently got no reply.
	CannotConnect bool `cbor:"9,keyasint,omitempty"`
}

// RelayRequest asks a neighbour to challenge a target that the observer cannot reach.
type RelayRequest struct {
	Challenge Challenge        `cbor:"1,keyasint"`
	Nonce     membership.Nonce `cbor:"2,keyasint"`
	Target    membership.Name  `cbor:"3,keyasint"`
	Endpoint  netip.AddrPort   `cbor:"4,keyasint"`
}

// Report is one observer's claim about one target.
type Report struct {
	Observer     ID                           `cbor:"1,keyasint"`
	Target       ID                           `cbor:"2,keyasint"`
	Sequence     int64                        `cbor:"3,keyasint"`
	Time         membership.Stamp             `cbor:"4,keyasint"`
	Nonce        membership.Nonce             `cbor:"5,keyasint"`
	Status       membership.Status            `cbor:"6,keyasint"`
	Route        membership.Route             `cbor:"7,keyasint"`
	Streak       int32                        `cbor:"8,keyasint,omitempty"`
	Latency      time.Duration                `cbor:"9,keyasint,omitempty"`
	Loss         int32                        `cbor:"10,keyasint,omitempty"` // percent
	LargeLost    bool                         `cbor:"11,keyasint,omitempty"`
	Inbound      bool                         `cbor:"12,keyasint,omitempty"`
	Clean        bool                         `cbor:"13,keyasint,omitempty"`
	Window       time.Duration                `cbor:"14,keyasint,omitempty"`
	Verification membership.VerificationNonce `cbor:"15,keyasint,omitempty"`
	// Proof is the target's last Answer to this observer.
	Proof Signed `cbor:"16,keyasint,omitempty"`
	// Announcement is how the controller learns where an external target is.
	Announcement Signed `cbor:"17,keyasint,omitempty"`
	// APIDisconnected asks ProxyWriter, or anyone if that is empty, to write the report for an observer that cannot.
	APIDisconnected bool            `cbor:"18,keyasint,omitempty"`
	ProxyWriter     membership.Name `cbor:"19,keyasint,omitempty"`
	// TCP is set only while the target does not answer.
	TCP membership.TCPResult `cbor:"20,keyasint,omitempty"`
	// ConnectionsFail is true if the target answers, while new TCP connections to it get no reply and those to other targets do.
	ConnectionsFail bool `cbor:"21,keyasint,omitempty"`
}

// Claim returns what decides the report's place in its pair's order.
func (r *Report) Claim(chainDepth int) membership.Claim {
	return membership.Claim{
		Observer: r.Observer.Name, Target: r.Target.Name, Status: r.Status, ChainDepth: chainDepth,
		Position: membership.Position{Epoch: r.Observer.Epoch, Sequence: r.Sequence, Time: r.Time, Nonce: r.Nonce},
	}
}

// Heartbeat is a peer's word about itself.
type Heartbeat struct {
	Peer         ID                           `cbor:"1,keyasint"`
	Time         membership.Stamp             `cbor:"2,keyasint"`
	Verification membership.VerificationNonce `cbor:"3,keyasint,omitempty"`
	// ReceivesChallenges is true if any witness's challenges arrive.
	ReceivesChallenges bool                  `cbor:"4,keyasint,omitempty"`
	Backend            membership.Backend    `cbor:"5,keyasint"`
	SelfChecks         membership.SelfChecks `cbor:"6,keyasint,omitzero"`
}

func (Announcement) context() string { return "peerwatch/v1/announcement\x00" }
func (Answer) context() string       { return "peerwatch/v1/answer\x00" }
func (RelayRequest) context() string { return "peerwatch/v1/relay\x00" }
func (Report) context() string       { return "peerwatch/v1/report\x00" }
func (Heartbeat) context() string    { return "peerwatch/v1/heartbeat\x00" }
