package report

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func ago(seconds time.Duration) metav1.Time { return metav1.NewTime(now.Add(-seconds * time.Second)) }

func whyOf(status v1alpha1.PeerStatus, observations ...*v1alpha1.PeerObservation) Why {
	status.Witnesses = []v1alpha1.Contact{{Name: "a"}}
	peer := &v1alpha1.Peer{Name: "b", Status: status}
	return New(&cluster.Snapshot{Now: now, Peers: []*v1alpha1.Peer{peer}, Observations: observations}).Why("b")
}

func accepted(carrier v1alpha1.PeerName, epoch, sequence int64, status v1alpha1.DirectStatus) *v1alpha1.PeerObservation {
	return &v1alpha1.PeerObservation{
		Spec:   v1alpha1.PeerObservationSpec{Observer: "a", Target: "b", Carrier: carrier, ObserverEpoch: epoch, Sequence: sequence, DirectStatus: status},
		Status: v1alpha1.PeerObservationStatus{Accepted: new(true), Reason: "Accepted"},
	}
}

func TestAnObserverCountsOnceByItsNewestReport(t *testing.T) {
	reports := []*v1alpha1.PeerObservation{accepted("", 1, 90, "REACHABLE"), accepted("c", 2, 3, "TIMEOUT"), accepted("d", 2, 2, "REACHABLE")}
	for range 2 {
		NewWithT(t).Expect(whyOf(v1alpha1.PeerStatus{}, reports...).Inbound).To(ConsistOf(HaveField("Evidence", "no answer; written by c")))
		slices.Reverse(reports)
	}
}

func TestAReportsAgeAllowsForItsObserversClock(t *testing.T) {
	o := accepted("", 1, 1, "REACHABLE")
	o.Spec.ReportedAt, o.Spec.ClockLeadSeconds = ago(40-2e6), 2e6
	NewWithT(t).Expect(whyOf(v1alpha1.PeerStatus{}, o).EvidenceAgeSeconds).To(HaveValue(BeEquivalentTo(40)))
}

func TestALeasesAgeIsThatOfTheLastWriteToItsSpec(t *testing.T) {
	lease := &metav1.ObjectMeta{CreationTimestamp: ago(500)}
	lease.ManagedFields = []metav1.ManagedFieldsEntry{
		{Time: new(ago(40)), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)},
		{Time: new(ago(3)), FieldsV1: metav1.NewFieldsV1(`{"f:status":{}}`), Subresource: "status"},
		{Time: new(ago(2)), FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{}}}`)},
	}
	NewWithT(t).Expect(cluster.Written(lease)).To(Equal(ago(40).Time))
}

func TestHoldLeft(t *testing.T) {
	for words, hold := range map[string]v1alpha1.Hold{
		"70s of the 90s dead hold are left":          {Since: ago(20), ServedSeconds: 15},
		"60s of the 90s dead hold are left":          {Since: ago(-3600), ServedSeconds: 30}, // the controller's clock is ahead
		"began 10m ago, and 15s of it are on record": {Since: ago(600), ServedSeconds: 15},
	} {
		hold.TotalSeconds = 90
		NewWithT(t).Expect(whyOf(v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Hold: &hold}).Timing).To(ConsistOf(ContainSubstring(words)))
	}
}

func TestArithmeticOfAnOverdueRelayedProof(t *testing.T) {
	status := v1alpha1.PeerStatus{State: v1alpha1.StateActive, Confidence: "0.536", Factors: &v1alpha1.Factors{Proof: "0.90", Freshness: "0.50", Witness: "0.85"}}
	NewWithT(t).Expect(whyOf(status).Arithmetic).To(HaveExactElements(
		"0.536 = proof 0.90 x (0.40 + 0.60 x freshness 0.50) x witness 0.85",
		"The best proof is an answer through a relay, which is overdue, and no other witness agrees. To prove a peer it must be above 0.50.",
	))
}

func TestOnlyAnotherMinorReleaseOfThePluginIsAProblem(t *testing.T) {
	for plugin, expected := range map[string]Outcome{"0.2.1": OK, "0.2.0": Note, "dev": Note, "0.3.0": Problem, "1.2.1": Problem} {
		running := map[string]int{"0.2.1": 2}
		NewWithT(t).Expect(checkVersions(Versions{plugin, running, running})).To(ConsistOf(HaveField("Outcome", expected)), plugin)
	}
}

func TestNamesSortAsPeopleCount(t *testing.T) {
	names := []string{"a", "a-1", "a2", "a2b", "a10", "ab", "b1"}
	backwards := slices.Clone(names)
	slices.Reverse(backwards)
	NewWithT(t).Expect(slices.SortedFunc(slices.Values(backwards), compareNames)).To(Equal(names))
}
