package peers

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

var (
	register = promauto.With(metrics.Registry)

	stateGauge = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "peerwatch_peer_state", Help: "1 for the state that a peer is in, 0 for the others.",
	}, []string{"peer", "state"})
	confidenceGauge = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "peerwatch_peer_confidence", Help: "Confidence of the best proof that a peer is reachable.",
	}, []string{"peer"})
	conditionGauge = register.NewGaugeVec(prometheus.GaugeOpts{
		Name: "peerwatch_peer_condition", Help: "1 if a peer's condition is True, 0 if False. Absent while Unknown.",
	}, []string{"peer", "condition"})

	states             = []v1alpha1.PeerState{v1alpha1.StateActive, v1alpha1.StateSuspect, v1alpha1.StateInactive}
	exportedConditions = []string{
		v1alpha1.ConditionReady, v1alpha1.ConditionDegraded, v1alpha1.ConditionLinksHealthy,
		v1alpha1.ConditionBackendReady, v1alpha1.ConditionReporting, v1alpha1.ConditionServicesReachable, v1alpha1.ConditionDNSHealthy,
	}
)

// setMetrics exports nothing for a Peer that has no status yet.
func setMetrics(peer *v1alpha1.Peer) {
	if peer.Status.State == "" {
		deleteMetrics(peer.Name)
		return
	}
	for _, state := range states {
		stateGauge.WithLabelValues(peer.Name, string(state)).Set(toGaugeValue(peer.Status.State == state))
	}
	confidence, _ := strconv.ParseFloat(string(peer.Status.Confidence), 64) // the CRD's pattern admits only numbers
	confidenceGauge.WithLabelValues(peer.Name).Set(confidence)
	for _, conditionType := range exportedConditions {
		if c := meta.FindStatusCondition(peer.Status.Conditions, conditionType); c == nil || c.Status == metav1.ConditionUnknown {
			conditionGauge.DeleteLabelValues(peer.Name, conditionType)
		} else {
			conditionGauge.WithLabelValues(peer.Name, conditionType).Set(toGaugeValue(c.Status == metav1.ConditionTrue))
		}
	}
}

func deleteMetrics(name string) {
	if confidenceGauge.DeleteLabelValues(name) {
		stateGauge.DeletePartialMatch(prometheus.Labels{"peer": name})
		conditionGauge.DeletePartialMatch(prometheus.Labels{"peer": name})
	}
}

func toGaugeValue(isTrue bool) float64 {
	if isTrue {
		return 1
	}
	return 0
}
