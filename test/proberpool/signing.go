package proberpool

import (
	"crypto/ed25519"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// nullSigner skips the signatures that only the pool's own members would verify.
type nullSigner struct{ wire.Signer }

func (nullSigner) Sign([]byte) []byte { return make([]byte, ed25519.SignatureSize) }

func acceptAnySignature(wire.PublicKey, []byte, []byte) bool { return true }

// signWrite makes the signatures that the manager will verify.
func (p *Pool) signWrite(writer wire.ID, write detector.Write) detector.Write {
	if write.Report == nil {
		write.Signed = signAgain[wire.Heartbeat](p.getSigner(writer), write.Signed)
		return write
	}
	report := *write.Report
	if len(report.Proof) > 0 {
		report.Proof = signAgain[wire.Answer](p.getSigner(report.Target), report.Proof)
	}
	write.Report = &report
	write.Signed = wire.Seal(p.getSigner(report.Observer), report)
	return write
}

func (p *Pool) getSigner(id wire.ID) wire.Signer {
	signer, _ := p.signers.Load(id)
	return signer.(wire.Signer)
}

func signAgain[M wire.Message](signer wire.Signer, signed wire.Signed) wire.Signed {
	message, err := wire.Peek[M](signed)
	if err != nil {
		panic(err) // a member of the pool encoded it
	}
	return wire.Seal(signer, message)
}
