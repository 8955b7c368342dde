package wire

import (
	"encoding/binary"
	"errors"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// A packet is version (1), kind (1), nonce (8), payload length (2), payload and
// zero padding. The nonce sits in the header so that an unwanted answer is
// dropped before anything is decoded.
const (
	version    = 0xA1
	headerSize = 12

	// MaxPacket is the largest packet that is sent or read: a jumbo frame.
	MaxPacket = 9000
	// answerOverhead bounds what an answer adds to its challenge, beyond the target's name and backend.
	answerOverhead = 160
)

// Kind says what a packet's payload is.
type Kind byte

// The kinds of packet.
const (
	KindChallenge Kind = iota + 1
	KindAnswer
	KindRelay
	// KindKeepalive has no payload and gets no answer. It shows a witness that the sender's packets still arrive.
	KindKeepalive
	KindGossip
	KindLocate
	// KindLocated holds a signed Announcement.
	KindLocated
)

// Why a packet cannot be parsed.
var (
	ErrMalformed = errors.New("not a peerwatch packet")
	ErrOversized = errors.New("packet too large")
)

// Packet is one datagram.
type Packet struct {
	Kind    Kind
	Nonce   membership.Nonce
	Payload []byte
}

// Parse splits a datagram. The payload shares its memory.
func Parse(b []byte) (Packet, error) {
	if len(b) > MaxPacket {
		return Packet{}, ErrOversized
	}
	if len(b) < headerSize || b[0] != version {
		return Packet{}, ErrMalformed
	}
	end := headerSize + int(binary.BigEndian.Uint16(b[10:]))
	if end > len(b) {
		return Packet{}, ErrMalformed
	}
	return Packet{Kind: Kind(b[1]), Nonce: membership.Nonce(binary.BigEndian.Uint64(b[2:])), Payload: b[headerSize:end]}, nil
}

// Size is the length of the packet without padding.
func (p Packet) Size() int { return headerSize + len(p.Payload) }

// Append appends the packet to b, padded to at least size bytes.
func (p Packet) Append(b []byte, size int) []byte {
	b = append(b, version, byte(p.Kind))
	b = binary.BigEndian.AppendUint64(b, uint64(p.Nonce))
	b = binary.BigEndian.AppendUint16(b, uint16(len(p.Payload)))
	b = append(b, p.Payload...)
	return append(b, make([]byte, max(size-p.Size(), 0))...)
}

// Packet returns the challenge as a packet.
func (c Challenge) Packet(nonce membership.Nonce) Packet {
	return Packet{Kind: KindChallenge, Nonce: nonce, Payload: encode(c)}
}

// Room is the size that a challenge must be padded to. No answer is larger
// than its question, so a prober cannot be used to amplify traffic.
func (c Challenge) Room(target membership.Name) int {
	const challengeOverhead = 20
	return headerSize + challengeOverhead + len(c.Observer) + answerOverhead + len(target) + membership.MaxBackendSize
}

// Decode reads a payload that is not signed as a whole.
func Decode[T Challenge | Gossip | Locate](payload []byte) (T, error) {
	var v T
	err := decoder.Unmarshal(payload, &v)
	return v, err
}
