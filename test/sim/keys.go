package sim

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"hash/crc32"

	"github.com/peerwatch/peerwatch/internal/wire"
)

// cheapKey stands in for Ed25519, which would be nine tenths of a run's time.
// Its signature depends on the key and on every byte, and simulated Byzantine nodes do not attack it.
type cheapKey wire.PublicKey

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (w *World) newKey() (k cheapKey) {
	binary.BigEndian.PutUint64(k[:], w.rand.Uint64())
	return k
}

func (k cheapKey) Public() wire.PublicKey { return wire.PublicKey(k) }

func (k cheapKey) Sign(message []byte) []byte {
	signature := make([]byte, ed25519.SignatureSize)
	copy(signature, k[:])
	binary.BigEndian.PutUint32(signature[len(k):], crc32.Checksum(message, castagnoli))
	return signature
}

func cheapVerify(key wire.PublicKey, message, signature []byte) bool {
	return bytes.Equal(signature, cheapKey(key).Sign(message))
}
