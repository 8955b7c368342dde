// Package convert translates between API objects and signed messages. The
// readable fields are always derived from the signed bytes, here and only here.
package convert

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// ProxyWrite says who writes a report for its observer. It is zero if the observer writes its own.
type ProxyWrite struct {
	Writer     membership.Name
	ChainDepth int
}

// ObservationSpec returns the spec that stores a signed report.
func ObservationSpec(r *wire.Report, signed wire.Signed, by ProxyWrite) v1alpha1.PeerObservationSpec {
	spec := v1alpha1.PeerObservationSpec{
		Observer: v1alpha1.PeerName(r.Observer.Name), Target: v1alpha1.PeerName(r.Target.Name),
		ObserverEpoch: int64(r.Observer.Epoch), TargetEpoch: int64(r.Target.Epoch),
		Sequence: r.Sequence, Nonce: fmt.Sprintf("%016x", r.Nonce),
		ReportedAt:   metav1.NewTime(time.UnixMicro(int64(r.Time)).Truncate(time.Second)),
		DirectStatus: v1alpha1.DirectStatus(r.Status), Streak: r.Streak, Route: v1alpha1.Route(r.Route),
		LatencyMicros: r.Latency.Microseconds(), LossPercent: r.Loss,
		LargePacketsLost: r.LargeLost, Inbound: r.Inbound, Clean: r.Clean, TCP: v1alpha1.TCPResult(r.TCP), NewConnectionsFail: r.ConnectionsFail,
		WindowMillis: r.Window.Milliseconds(), Inquiry: int64(r.Verification), Report: signed,
	}
	if by.Writer != "" {
		spec.Carrier, spec.ChainDepth = v1alpha1.PeerName(by.Writer), int32(by.ChainDepth)
		spec.Route = v1alpha1.Route(membership.RouteGossip)
	}
	return spec
}

// CheckObservation refuses a spec whose readable fields are not those of its signed bytes.
func CheckObservation(spec v1alpha1.PeerObservationSpec) *membership.Rejection {
	r, err := wire.Peek[wire.Report](spec.Report)
	if err != nil {
		return membership.Reject(membership.Malformed, "report: cannot be decoded")
	}
	spec.ClockLeadSeconds = 0 // the writer's own, and never evaluated
	// These are omitted by a proxy writer, or pruned by a CRD, that does not have them.
	spec.TCP = cmp.Or(spec.TCP, v1alpha1.TCPResult(r.TCP))
	spec.NewConnectionsFail = spec.NewConnectionsFail || r.ConnectionsFail
	return agree(spec, ObservationSpec(&r, spec.Report, ProxyWrite{membership.Name(spec.Carrier), int(spec.ChainDepth)}))
}

// agree names the first field in which two specs differ.
func agree[Spec v1alpha1.PeerObservationSpec | v1alpha1.PeerSpec](stored, signed Spec) *membership.Rejection {
	a, b := reflect.ValueOf(stored), reflect.ValueOf(signed)
	for i := range a.NumField() {
		if !equality.Semantic.DeepEqual(a.Field(i).Interface(), b.Field(i).Interface()) {
			field, _, _ := strings.Cut(a.Type().Field(i).Tag.Get("json"), ",")
			return membership.Reject(membership.FieldMismatch, "%s: differs from what was signed", field)
		}
	}
	return nil
}
