package wire

import "github.com/peerwatch/peerwatch/internal/membership"

// Evidence is a report whose two signatures were checked.
type Evidence struct {
	Report
	// Answer is the decoded proof, or nil if the report has none.
	Answer *Answer
}

// Alive reports whether the observer gets the target's answers now, directly or by relay.
func (e *Evidence) Alive() bool {
	return e.Answer != nil && (e.Status.For() || e.Status.Against() && e.Route == membership.RouteRelay)
}

// Weight is the proof factor of the evidence.
func (e *Evidence) Weight() float64 {
	switch {
	case !e.Alive():
		return 0
	case e.Answer.Challenge.Relayed:
		return membership.ProofRelayed
	default:
		return membership.ProofDirect
	}
}

// Authenticate checks a peeked report against the current identities of its observer and its target.
func Authenticate(verify Verifier, signed Signed, r Report, observer, target Contact) (Evidence, *membership.Rejection) {
	if rejection := CheckID("observerEpoch", r.Observer, observer.ID); rejection != nil {
		return Evidence{}, rejection
	}
	if err := Verify[Report](verify, observer.Key, signed); err != nil {
		return Evidence{}, membership.Reject(membership.BadSignature, "report: not signed by %s", observer.Name)
	}
	if rejection := CheckID("targetEpoch", r.Target, target.ID); rejection != nil {
		return Evidence{}, rejection
	}
	if len(r.Proof) == 0 {
		if r.Status.For() || r.Route == membership.RouteRelay {
			return Evidence{}, membership.Reject(membership.BadProof, "report: reports success for %s without its signature", target.Name)
		}
		return Evidence{Report: r}, nil
	}
	answer, err := Open[Answer](verify, target.Key, r.Proof)
	if err != nil || answer.Target != target.ID || answer.Challenge.Observer != observer.Name {
		return Evidence{}, membership.Reject(membership.BadProof, "report: the proof is not an answer from %s to %s", target.Name, observer.Name)
	}
	answer.Backend = answer.Backend.Bounded()
	return Evidence{Report: r, Answer: &answer}, nil
}

// CheckID refuses a claim made under any identity but the current one.
func CheckID(field string, claimed, current ID) *membership.Rejection {
	switch {
	case claimed.Name != current.Name:
		return membership.Reject(membership.WrongPeer, "%s: signed for another peer than %s", field, current.Name)
	case claimed.UID != current.UID:
		return membership.Reject(membership.SupersededEpoch, "%s: belongs to an earlier Peer named %s", field, current.Name)
	case claimed.Epoch < current.Epoch:
		return membership.Reject(membership.SupersededEpoch, "%s: %d is superseded by %d", field, claimed.Epoch, current.Epoch)
	case claimed.Epoch > current.Epoch:
		return membership.Reject(membership.UnknownEpoch, "%s: %s has not announced %d", field, current.Name, claimed.Epoch)
	}
	return nil
}
