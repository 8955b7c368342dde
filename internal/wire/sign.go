// Package wire is what probers say to each other and to the controller, and how it is signed.
package wire

import (
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// PublicKey is an Ed25519 public key.
type PublicKey [ed25519.PublicKeySize]byte

// Signed is a CBOR message followed by its signature. It travels opaque, so
// fields that a reader does not know stay under the signature.
type Signed []byte

// Signer holds a private key.
type Signer interface {
	Public() PublicKey
	Sign(message []byte) []byte
}

// Verifier checks a signature. Ed25519 is the one that programs use; a
// simulator that runs for days of virtual time needs a cheaper one.
type Verifier func(key PublicKey, message, signature []byte) bool

// Ed25519 is the Verifier for a Key.
func Ed25519(key PublicKey, message, signature []byte) bool {
	return ed25519.Verify(key[:], message, signature)
}

// Key is an Ed25519 Signer.
type Key ed25519.PrivateKey

// NewKey makes a random key.
func NewKey() Key {
	_, private, _ := ed25519.GenerateKey(nil) // crypto/rand does not return errors
	return Key(private)
}

// Public returns the key that verifies k's signatures.
func (k Key) Public() PublicKey { return PublicKey(k[ed25519.SeedSize:]) }

// Sign returns k's signature.
func (k Key) Sign(message []byte) []byte { return ed25519.Sign(ed25519.PrivateKey(k), message) }

// Message is a type that is signed. Each has its own context string, so that a
// signature on one type never passes for another.
type Message interface {
	context() string
}

// ErrSignature says that a message was not signed by the given key.
var ErrSignature = errors.New("the signature does not match the key")

var errShort = errors.New("too short to hold a signature")

// The options are constant and valid.
var decoder, _ = cbor.DecOptions{
	DupMapKey: cbor.DupMapKeyEnforcedAPF, IndefLength: cbor.IndefLengthForbidden, TagsMd: cbor.TagsForbidden,
	MaxNestedLevels: 8, MaxArrayElements: 512, MaxMapPairs: 64,
}.DecMode()

// Seal encodes and signs a message.
func Seal(signer Signer, m Message) Signed {
	body := encode(m)
	return append(body, signer.Sign(slices.Concat([]byte(m.context()), body))...)
}

// Peek decodes a message without checking its signature, to learn whose key to check it with.
func Peek[M Message](s Signed) (M, error) {
	var m M
	if len(s) <= ed25519.SignatureSize {
		return m, errShort
	}
	err := decoder.Unmarshal(s[:len(s)-ed25519.SignatureSize], &m)
	return m, err
}

// Verify checks that key signed s as a message of type M.
func Verify[M Message](verify Verifier, key PublicKey, s Signed) error {
	var m M
	split := len(s) - ed25519.SignatureSize
	if split <= 0 {
		return errShort
	}
	if !verify(key, slices.Concat([]byte(m.context()), s[:split]), s[split:]) {
		return ErrSignature
	}
	return nil
}

// Open verifies and decodes a message.
func Open[M Message](verify Verifier, key PublicKey, s Signed) (M, error) {
	if err := Verify[M](verify, key, s); err != nil {
		var none M
		return none, err
	}
	return Peek[M](s)
}

func encode[T any](v T) []byte {
	b, err := cbor.Marshal(v)
	if err != nil {
		panic(err) // every type in this package can be encoded
	}
	return b
}

// NewRand returns a source of nonces and verification nonce that no peer can predict.
func NewRand() *rand.Rand {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // never fails
	return rand.New(rand.NewChaCha8(seed))
}
