package evaluation

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// maxNoteBytes is the API server's limit for an Event's note.
const maxNoteBytes = 1024

// faultStatuses gives, for each condition whose changes are Events, the status that is a fault.
var faultStatuses = map[string]metav1.ConditionStatus{
	v1alpha1.ConditionDegraded:     metav1.ConditionTrue,
	v1alpha1.ConditionLinksHealthy: metav1.ConditionFalse,
	v1alpha1.ConditionBackendReady: metav1.ConditionFalse,
	v1alpha1.ConditionReporting:    metav1.ConditionFalse,
}

// recordStatusChange records the Events for a status that has been stored. That write was guarded, so each is recorded once.
func recordStatusChange(recorder events.EventRecorder, peer *v1alpha1.Peer, previous *v1alpha1.PeerStatus) {
	status := &peer.Status
	record := func(isFault bool, reason, message string) {
		eventType := corev1.EventTypeNormal
		if isFault {
			eventType = corev1.EventTypeWarning
		}
		recorder.Eventf(peer, nil, eventType, reason, "Judge", "%s", strings.ToValidUTF8(message[:min(len(message), maxNoteBytes)], ""))
		ctrl.Log.Info("Verdict changed", "peer", peer.Name, "state", status.State, "reason", reason, "message", message)
	}
	if previous.State == "" {
		return
	}
	if previous.State != status.State {
		transitionCounter.WithLabelValues(string(previous.State), string(status.State)).Inc()
		record(status.IsDemoted(), status.Reason, string(previous.State)+" to "+string(status.State)+". "+status.Message)
		return
	}
	if reason := status.GetReason(); status.Reason != previous.Reason && (reason == v1alpha1.ReasonMostProbersDown || reason == v1alpha1.ReasonProberMissing) {
		record(true, status.Reason, status.Message)
	}
	for _, after := range status.Conditions {
		before := meta.FindStatusCondition(previous.Conditions, after.Type)
		faultStatus, recorded := faultStatuses[after.Type]
		switch {
		case before == nil || before.Reason == after.Reason:
		case after.Type == v1alpha1.ConditionReady && (isOverrideReason(after.Reason) || isOverrideReason(before.Reason)):
			record(false, after.Reason, "Ready is "+string(after.Status)+". "+after.Message)
		case recorded && !status.IsDemoted() && (after.Status == faultStatus || before.Status == faultStatus):
			record(after.Status == faultStatus, after.Reason, after.Type+" is "+string(after.Status)+". "+after.Message)
		}
	}
}

func isOverrideReason(reason string) bool {
	return reason == v1alpha1.ReasonHeldInService || reason == v1alpha1.ReasonHeldOutOfService
}
