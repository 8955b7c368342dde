package evaluator

import "github.com/peerwatch/peerwatch/api/v1alpha1"

// step is what a rule asks for. transition.go carries it out.
type step int

const (
	// stepWait changes nothing.
	stepWait step = iota
	// stepVerify asks for a verification before the transition.
	stepVerify
	// stepVerifyWithinBudget is stepVerify for a transition that can wait for the write budget.
	stepVerifyWithinBudget
	// stepTransition makes the transition that the rule is about.
	stepTransition
)

func getStep(transition bool) step {
	if transition {
		return stepTransition
	}
	return stepWait
}

// decideDemotion is the rule from ACTIVE to SUSPECT.
func (f *facts) decideDemotion() step {
	settle := f.config.Settle
	switch {
	case f.pod != PodRunning:
		// The wait is for the failures of other prober pods, which may have the same cause.
		return getStep(!f.podExempt && f.podFailed.HasElapsed(f.now, settle) && f.votes.noAnswerCount > 0 && f.votes.successCount == 0)
	case f.cleanFailure:
		return stepTransition
	case !f.outsideMajority.IsActive() || f.votes.getFailureCount() < f.requiredFailureCount:
		return stepWait
	case f.proofFromLateWitness || !f.verification.IsConclusiveAt(f.outsideMajority.Since().Add(-settle)):
		return stepVerify
	}
	return getStep(!f.reporting || f.outsideMajority.HasElapsed(f.now, settle))
}

// getInitialProberFault returns the prober fault of a peer that is being demoted, or "" for a node fault.
// A hang begins as a prober fault, so that a short stall cannot taint a node that has lost only the API server.
func (f *facts) getInitialProberFault() v1alpha1.Reason {
	switch {
	case f.diagnosis == v1alpha1.ReasonNodeHung:
		return v1alpha1.ReasonProberUnresponsive
	case f.diagnosis.IsProberFault():
		return f.diagnosis
	}
	return ""
}

// decideProof is the rule for a first proof and for a promotion. It returns for how many rounds there has been enough proof.
func (f *facts) decideProof() (streak int, sufficient bool) {
	switch {
	case f.proven || f.pathFault != "":
		return 0, false
	case f.solo && f.isActive():
		// At an installation, its witnesses are about to announce themselves.
		return f.config.Hysteresis.Promote, f.timers.solo.HasElapsed(f.now, f.config.VerificationTimeout)
	case f.solo:
		return f.config.Hysteresis.Promote, f.timers.solo.HasElapsed(f.now, f.config.SoloAfter)
	}
	proofCount, requiredCount := len(f.proofStreaks), max(min(f.config.Quorum, f.votes.expectedCount), 1)
	if f.timers.proofReceived.HasElapsed(f.now, f.config.Settle) {
		requiredCount = min(requiredCount, proofCount) // the other witnesses have had time, and cannot reach it
	}
	if proofCount == 0 || proofCount < requiredCount || !f.sufficientConfidence {
		return 0, false
	}
	return f.proofStreaks[requiredCount-1], true
}

// isFaultContradicted reports whether a demoted peer's evidence fits the other kind of fault, prober or node.
func (f *facts) isFaultContradicted() bool {
	if f.proberFault == "" {
		return f.diagnosis.IsProberFault() && f.pod != PodReplacing && f.votes.currentSuccessCount == 0
	}
	return !f.diagnosis.IsProberFault() && f.outsideMajority.IsActive() && f.votes.getFailureCount() >= f.requiredFailureCount
}

// decideFaultChange is the rule between a prober fault and a node fault. Each change needs evidence that lasts for
// Config.Settle, because TCP and UDP do not fail or recover at the same instant. A change to a node fault is also verified.
func (f *facts) decideFaultChange() step {
	contradicted := f.timers.faultContradicted
	switch {
	case !contradicted.IsActive():
		return stepWait
	case f.proberFault == "":
		return getStep(contradicted.HasElapsed(f.now, f.config.Settle+f.writeDelay))
	case f.verification.OpenedAt().Before(contradicted.Since()):
		return stepVerify
	}
	return getStep(!f.verification.IsOpen() && contradicted.HasElapsed(f.now, f.config.Settle) && f.failuresCurrent)
}

// decideExpiry is the rule from SUSPECT to INACTIVE. The end of the dead hold is followed by one more verification.
func (f *facts) decideExpiry() step {
	end, running := f.machine.GetDeadHoldEnd()
	verified := !f.verification.OpenedAt().Before(end)
	switch {
	case !running || f.now.Before(end) || f.diagnosis.IsProberFault():
		return stepWait
	case !verified && f.now.Sub(end) < f.config.Hysteresis.DeadHold:
		return stepVerifyWithinBudget
	case !verified: // evictions wait for this, so the budget delays it by one dead hold at most
		return stepVerify
	}
	return getStep((!f.verification.IsOpen() || f.acknowledgedByAll) && f.outsideMajority.IsActive() && f.votes.noAnswerCount > 0)
}

// needsProofRenewal keeps one Byzantine witness from reusing its last proof of a peer that writes nothing and that others cannot reach.
func (f *facts) needsProofRenewal() bool {
	return !f.reporting && f.votes.noAnswerCount > 0 && f.votes.aliveCount == 1 &&
		!f.verification.IsOpen() && f.now.Sub(f.verification.ClosedAt()) >= f.config.Scoring.Overdue
}

// isAnswering reports whether a demoted peer has proof of life. A proof that it has given since its demotion
// counts until its verification closes, or the failure reports of isolated witnesses would decide before the others can answer.
func (f *facts) isAnswering() bool {
	return f.votes.currentSuccessCount > 0 || f.answeredSinceDemotion && f.votes.successCount > 0
}

// isNodeFaultCurrent reports whether the present reports, and not only the peer's state, show that its node is unreachable.
func (f *facts) isNodeFaultCurrent() bool {
	if f.pathFault != "" {
		return f.connectionFailuresCurrent
	}
	// Until a verification closes, a dead node's own last reports keep it in the majority component.
	lostByMajority := f.outsideMajority.IsActive() || f.majorityExists && f.votes.noAnswerCount >= f.config.Quorum
	return f.hasNodeFault() && lostByMajority && f.votes.noAnswerCount > 0 && !f.isAnswering() && f.failuresCurrent && !f.diagnosis.IsProberFault()
}
