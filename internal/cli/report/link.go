package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// LinkState is what one observer gets from one target.
type LinkState string

// The states of a link.
const (
	Works     LinkState = "works"
	Lossy     LinkState = "lossy"
	Relayed   LinkState = "relayed"
	SmallOnly LinkState = "small-only"
	Silent    LinkState = "silent"
	// Unknown is no report, one that does not count, or one that casts no vote.
	Unknown LinkState = "unknown"
)

// Faulty reports whether the link is known to be impaired.
func (s LinkState) Faulty() bool { return s != Works && s != Unknown }

// Answers reports whether direct answers arrive, so that there is a round trip to time.
func (s LinkState) Answers() bool { return s == Works || s == Lossy || s == SmallOnly }

// Link is one witness's latest word on one target. It says nothing of the other direction.
type Link struct {
	Observer string    `json:"observer"`
	Target   string    `json:"target"`
	State    LinkState `json:"state"`
	// Evidence is the state in words, with why the report does not count if it does not.
	Evidence string `json:"evidence"`
	// TCP is the outcome of a TCP connection to a target that does not answer over UDP, if it is known.
	TCP v1alpha1.TCPResult `json:"tcp,omitempty"`
	// Standing is the controller's reason: Accepted, or why not.
	Standing    string           `json:"standing,omitempty"`
	Confidence  v1alpha1.Decimal `json:"confidence,omitempty"`
	RTTMicros   *int64           `json:"rttMicros,omitempty"`
	LossPercent *int32           `json:"lossPercent,omitempty"`
	// AgeSeconds is how long ago the report was made, by the API server's clock.
	AgeSeconds   *int64 `json:"ageSeconds,omitempty"`
	WindowMillis int64  `json:"windowMillis,omitempty"`
	Carrier      string `json:"carrier,omitempty"`
	// Discounted is true for a fault that the observer's own verdict explains.
	Discounted bool `json:"discounted,omitempty"`
}

var tcpDescriptions = map[membership.TCPResult]string{
	membership.TCPResponded:     "TCP gets a response",
	membership.TCPNotRegistered: "TCP gets a response from an unregistered prober",
	membership.TCPAccepted:      "TCP is accepted, with no response",
	membership.TCPRefused:       "TCP is refused",
	membership.TCPNoReply:       "TCP gets no reply",
	membership.TCPFiltered:      "TCP also fails to peers that answer",
}

func (g *Graph) link(p pair, o *v1alpha1.PeerObservation) Link {
	l := Link{Observer: p.observer, Target: p.target, State: Unknown, Evidence: "no report"}
	if o == nil {
		return l
	}
	l.AgeSeconds = new(int64(max(g.snapshot.Now.Sub(o.Spec.Written()), 0) / time.Second))
	l.Standing, l.Carrier = o.Status.Reason, string(o.Spec.Carrier)
	switch {
	case l.Standing == "":
		l.Evidence = "its report awaits the controller's check"
	case !verified(o) || l.Standing != string(v1alpha1.ReasonAccepted):
		l.Evidence = strings.TrimSuffix(fmt.Sprintf("not counted (%s): %s", l.Standing, o.Status.Message), ".")
	default:
		l.State, l.Evidence = testimony(o)
		l.TCP = o.Spec.TCP
		if description := tcpDescriptions[membership.TCPResult(l.TCP)]; description != "" {
			l.Evidence += "; " + description
		}
		l.WindowMillis = o.Spec.WindowMillis
		// For a moment after a vote changes, the status still scores the one before.
		if proves := l.State == Works || l.State == Lossy || l.State == Relayed; proves == (factors(o.Status.Factors).Proof > 0) {
			l.Confidence = o.Status.Confidence
		}
	}
	if l.State.Answers() {
		l.RTTMicros, l.LossPercent = &o.Spec.LatencyMicros, &o.Spec.LossPercent
	}
	if l.Carrier != "" {
		l.Evidence += "; written by " + l.Carrier
	}
	if observer := g.peers[p.observer]; l.State.Faulty() && demoted(observer) {
		l.Discounted = true
		l.Evidence += fmt.Sprintf("; %s is itself %s", p.observer, observer.Status.State)
	}
	return l
}

func testimony(o *v1alpha1.PeerObservation) (LinkState, string) {
	status := membership.Status(o.Spec.DirectStatus)
	// A proxy write's route is Gossip, so only its proof shows a relay.
	relayed := membership.Route(o.Spec.Route) == membership.RouteRelay ||
		o.Spec.Carrier != "" && factors(o.Status.Factors).Proof == membership.ProofRelayed
	switch {
	case status.For() && o.Spec.LargePacketsLost:
		return SmallOnly, "small packets are answered, full-size ones are not"
	case status.For() && o.Spec.NewConnectionsFail:
		return Works, "answered, but new TCP connections get no reply"
	case status == membership.StatusDegraded:
		return Lossy, "answered, but lossy or slow"
	case status.For():
		return Works, "answered"
	case !status.Against():
		return Unknown, "no vote yet (" + string(status) + ")"
	case relayed:
		return Relayed, "no direct answer, but one through a relay"
	case status == membership.StatusUnreachable:
		return Silent, "the challenge cannot be sent (no route, or refused locally)"
	case o.Spec.Inbound:
		return Silent, "no answer, yet packets from " + string(o.Spec.Target) + " arrive"
	}
	return Silent, "no answer"
}

func factors(f *v1alpha1.Factors) membership.Factors {
	if f == nil {
		return membership.Factors{}
	}
	number := func(d v1alpha1.Decimal) float64 {
		x, _ := strconv.ParseFloat(string(d), 64) // the CRD checks the form
		return x
	}
	return membership.Factors{Proof: number(f.Proof), Freshness: number(f.Freshness), Witness: number(f.Witness)}
}

// ends returns one end of each link that is in one of the states.
func ends(links []Link, end func(Link) string, states ...LinkState) []string {
	var names []string
	for _, l := range links {
		if slices.Contains(states, l.State) {
			names = append(names, end(l))
		}
	}
	return names
}

func observer(l Link) string { return l.Observer }
func target(l Link) string   { return l.Target }
