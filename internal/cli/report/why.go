package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// Why is one peer's verdict with all that stands behind it.
type Why struct {
	Row
	Warnings []string `json:"warnings,omitempty"`
	Headline string   `json:"headline"`
	// Verdict is the controller's own messages.
	Verdict []string `json:"verdict"`
	Cause   *Cause   `json:"cause,omitempty"`
	// Inbound is what its witnesses say of it, and Outbound what it says of its targets.
	Inbound      []Link   `json:"inbound"`
	Outbound     []Link   `json:"outbound"`
	Arithmetic   []string `json:"arithmetic"`
	Timing       []string `json:"timing"`
	Node         []string `json:"node"`
	Pods         []string `json:"pods"`
	Services     []string `json:"services"`
	Evictions    []Event  `json:"evictions"`
	BackendNotes []string `json:"backendNotes"`
	History      []Event  `json:"history"`
}

// Why explains a peer of the graph.
func (g *Graph) Why(name string) Why {
	peer := g.peers[name]
	return Why{
		Row: g.row(peer), Warnings: g.Warnings(), Headline: g.headline(peer), Verdict: some(g.verdict(peer)), Cause: g.cause(peer),
		Inbound: some(g.to[name]), Outbound: some(g.from[name]), Arithmetic: some(arithmetic(peer)), Timing: some(g.timing(peer)),
		Node: some(g.nodeNotes(peer)), Pods: some(g.podNotes(peer)), Services: some(g.describeServiceFailover(peer)), Evictions: g.evictions(name),
		BackendNotes: some(backendNotes(peer)), History: g.history(name),
	}
}

// some keeps null out of the JSON, so that a script can always iterate.
func some[T any](items []T) []T { return append([]T{}, items...) }

func (g *Graph) headline(peer *v1alpha1.Peer) string {
	if peer.Status.State == "" {
		return peer.Name + " has not been evaluated yet."
	}
	ready := "not ready"
	if condition(peer, v1alpha1.ConditionReady).Status == metav1.ConditionTrue {
		ready = "ready"
	}
	text := fmt.Sprintf("%s is %s (%s) and %s", peer.Name, peer.Status.State, peer.Status.Reason, ready)
	for _, kind := range []string{v1alpha1.ConditionActive, v1alpha1.ConditionSuspect, v1alpha1.ConditionInactive} {
		if c := condition(peer, kind); c.Status == metav1.ConditionTrue {
			return fmt.Sprintf("%s. It has been %s for %s.", text, peer.Status.State, Age(g.since(c.LastTransitionTime.Time)))
		}
	}
	return text + "."
}

func (g *Graph) verdict(peer *v1alpha1.Peer) []string {
	var lines []string
	if peer.Status.Message != "" {
		lines = append(lines, peer.Status.Message)
	}
	if links := condition(peer, v1alpha1.ConditionLinksHealthy); links.Status == metav1.ConditionFalse && !demoted(peer) {
		// Its first half may be the message above.
		message := strings.TrimPrefix(links.Message, strings.TrimSuffix(peer.Status.Message, ".")+": ")
		lines = append(lines, fmt.Sprintf("Its links are not healthy (%s): %s", links.Reason, message))
	}
	if c := condition(peer, v1alpha1.ConditionReporting); c.Status == metav1.ConditionFalse && c.Message != peer.Status.Message && peer.Spec.External == nil {
		lines = append(lines, c.Message)
	}
	if o := peer.Spec.Override; o != nil {
		lines = append(lines, g.override(peer.Name, o))
	}
	return lines
}

// Direction says which way an override holds, as in "held out of service".
func Direction(o *v1alpha1.Override) string {
	if o.Mode == v1alpha1.InService {
		return "in service"
	}
	return "out of service"
}

func (g *Graph) override(name string, o *v1alpha1.Override) string {
	switch now := g.snapshot.Now; {
	case !o.InForce(now):
		return fmt.Sprintf("An operator's hold %s (%q) expired %s ago.", Direction(o), o.Reason, Age(now.Sub(o.ExpiresAt.Time)))
	case o.ExpiresAt != nil:
		return fmt.Sprintf("An operator holds it %s for another %s: %q. 'kubectl peers release %s' ends that now.", Direction(o), Age(o.ExpiresAt.Sub(now)), o.Reason, name)
	}
	return fmt.Sprintf("An operator holds it %s: %q. 'kubectl peers release %s' ends that.", Direction(o), o.Reason, name)
}

func arithmetic(peer *v1alpha1.Peer) []string {
	s := &peer.Status
	f, scoring := factors(s.Factors), membership.DefaultScoring()
	switch {
	case s.State == "":
		return nil
	case f.Proof == 0:
		return []string{"0.00, because proof is 0: no witness in the majority component holds a current signed answer over a working link. Freshness and witnesses can only lower proof."}
	}
	floor := membership.Factors{Proof: 1, Witness: 1}.Confidence()
	sum := fmt.Sprintf("%s = proof %s x (%s + %s x freshness %s) x witness %s",
		s.Confidence, s.Factors.Proof, convert.EncodeDecimal(floor), convert.EncodeDecimal(1-floor), s.Factors.Freshness, s.Factors.Witness)

	proof, bar := "a direct signed answer", "at least "+convert.EncodeDecimal(scoring.Direct)
	if f.Proof < membership.ProofDirect {
		proof, bar = "an answer through a relay", "above "+convert.EncodeDecimal(scoring.Relayed)
	} else if v1alpha1.Reason(s.Reason) == v1alpha1.ReasonSolo {
		proof = "its own signed heartbeat"
	}
	age := "which is not overdue"
	if f.Freshness < 1 {
		age = "which is overdue"
	}
	agreement := map[float64]string{
		membership.WitnessFactor(0, 1): "more of the other witnesses disagree than agree",
		membership.WitnessFactor(0, 0): "no other witness agrees",
		membership.WitnessFactor(1, 0): "one other witness agrees",
		membership.WitnessFactor(2, 0): "two or more other witnesses agree",
	}[f.Witness]
	return []string{sum, fmt.Sprintf("The best proof is %s, %s, and %s. To prove a peer it must be %s.", proof, age, agreement, bar)}
}

func (g *Graph) timing(peer *v1alpha1.Peer) []string {
	var lines []string
	s := &peer.Status
	if s.Inquiry != nil && s.Inquiry.Open {
		lines = append(lines, "A verification is open: it and its witnesses have been asked to show that they are alive now.")
	}
	switch reason := v1alpha1.Reason(s.Reason); {
	case s.State == v1alpha1.StateActive:
		lines = append(lines, g.timeToSuspect(peer)...)
	case s.State == v1alpha1.StateInactive:
		lines = append(lines, "It stayed silent for the whole dead hold. It returns by itself once its witnesses prove it again.")
	case s.Hold != nil:
		lines = append(lines, g.holdLeft(s.Hold))
	case reason.IsProberFault():
		lines = append(lines, "No dead hold runs: a peer whose prober alone has failed never becomes INACTIVE.")
	case s.State == v1alpha1.StateSuspect:
		lines = append(lines, "No dead hold runs, because it shows signs of life. It cannot become INACTIVE while that lasts.")
	}
	if s.Relapses > 0 {
		lines = append(lines, fmt.Sprintf("It has failed again soon after recovering (%s), so each return takes longer.", Count(int(s.Relapses), "flap")))
	}
	return lines
}

// timeToSuspect is no countdown: the last answer is known only to the probers.
func (g *Graph) timeToSuspect(peer *v1alpha1.Peer) []string {
	var windows []time.Duration
	for _, l := range g.to[peer.Name] {
		if l.State.Answers() && l.WindowMillis > 0 {
			windows = append(windows, time.Duration(l.WindowMillis)*time.Millisecond)
		}
	}
	if len(windows) == 0 {
		return nil
	}
	span := slices.Max(windows).String()
	if shortest := slices.Min(windows); shortest != slices.Max(windows) {
		span = shortest.String() + " to " + span
	}
	return []string{
		"Time to suspect: if it fell silent now, its witnesses would report that within " + span + ". It is SUSPECT as soon as enough agree, or after a verification if the reports conflict.",
		"A change is reported at once, and an unchanged report is renewed about once a minute, so an age below that is normal.",
	}
}

// holdLeft is a lower bound, because time in which no controller could see does not count.
func (g *Graph) holdLeft(h *v1alpha1.Hold) string {
	total, served := time.Duration(h.TotalSeconds)*time.Second, time.Duration(h.ServedSeconds)*time.Second
	left := total - max(served, g.since(h.Since.Time))
	if left <= 0 {
		return fmt.Sprintf("The %s dead hold began %s ago, and %s of it are on record: time in which no controller could see does not count. It is INACTIVE once the rest has passed and a last verification finds no sign of life.",
			Age(total), Age(g.since(h.Since.Time)), Age(served))
	}
	return fmt.Sprintf("%s of the %s dead hold are left. It then becomes INACTIVE, unless it answers first or the controller is interrupted.", Age(left), Age(total))
}
