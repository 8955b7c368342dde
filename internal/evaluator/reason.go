package evaluator

import "github.com/peerwatch/peerwatch/api/v1alpha1"

// getReason returns why a peer is in its state. The reason of a demoted peer selects the actions that are permitted against it.
func (f *facts) getReason() v1alpha1.Reason {
	switch {
	case f.unwatched:
		return v1alpha1.ReasonNotWatched
	case f.isActive():
		return f.getActiveReason()
	case f.proberFault != "" && f.votes.currentSuccessCount > 0:
		return v1alpha1.ReasonProberRecovering
	case f.proberFault != "":
		return f.proberFault
	case f.pathFault != "":
		return f.pathFault
	case f.isAnswering():
		return v1alpha1.ReasonRecovering
	case f.votes.smallPacketsOnlyCount > f.votes.noAnswerCount:
		return v1alpha1.ReasonLargePacketsLost
	case f.votes.noAnswerCount == 0:
		return v1alpha1.ReasonNoEvidence
	}
	return f.getUnreachableReason()
}

// getUnreachableReason names the cause for a node that answers no witness. All of its results permit the same actions.
func (f *facts) getUnreachableReason() v1alpha1.Reason {
	switch {
	case f.diagnosis == v1alpha1.ReasonNodeHung:
		return v1alpha1.ReasonNodeHung
	case f.outsideMajority.IsActive() && f.componentSize > 1:
		return v1alpha1.ReasonPartitioned
	case f.votes.inboundCount > 0:
		return v1alpha1.ReasonReceivesNothing
	case f.wroteHeartbeat && f.receivesChallenges:
		return v1alpha1.ReasonSendsNothing
	case f.wroteHeartbeat:
		return v1alpha1.ReasonIsolated
	}
	return v1alpha1.ReasonUnreachable
}

func (f *facts) getActiveReason() v1alpha1.Reason {
	switch {
	case f.pod == PodMissing:
		return v1alpha1.ReasonProberMissing
	case f.podExempt:
		return v1alpha1.ReasonMostProbersDown
	case f.pod != PodRunning && f.votes.successCount == 0:
		return v1alpha1.ReasonProberRestarting
	case f.degraded:
		return v1alpha1.ReasonLossyLinks
	case f.inSplit:
		return v1alpha1.ReasonNoMainGroup
	case f.external && !f.announced:
		return v1alpha1.ReasonNotFound
	case !f.proven:
		return v1alpha1.ReasonUnproven
	case f.solo:
		return v1alpha1.ReasonSolo
	case f.votes.successCount == 0:
		return v1alpha1.ReasonNoEvidence
	case !f.reporting && !f.external:
		return v1alpha1.ReasonCutFromAPI
	}
	return v1alpha1.ReasonProven
}

// getReportingReason returns the reason of the Reporting condition.
func (f *facts) getReportingReason() v1alpha1.Reason {
	switch {
	case f.external:
		return v1alpha1.ReasonOutside
	case f.reporting:
		return v1alpha1.ReasonWriting
	case f.votes.aliveCount > 0:
		return v1alpha1.ReasonCutFromAPI
	}
	return v1alpha1.ReasonSilent
}
