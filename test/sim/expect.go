package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// await reads "TERM... within SPAN" or "TERM... for SPAN", and waits for, or watches, mismatch.
func (a *args) await(every time.Duration, mismatch func(terms []string) error) {
	i := slices.IndexFunc(a.words, func(word string) bool { return word == "within" || word == "for" })
	if i < 1 {
		a.fail(errors.New("an expectation ends with within or for, and a span"))
		return
	}
	terms, holds := a.words[:i], a.words[i] == "for"
	a.words = a.words[i+1:]
	var last error
	a.WaitUntil(a.span(), every, func() bool {
		last = mismatch(terms)
		return (last == nil) != holds
	})
	a.fail(last)
}

// has reports whether one of a term's alternatives, written with "|", is a fact.
func has(facts []string, term string) bool {
	return slices.ContainsFunc(strings.Split(term, "|"), func(expected string) bool { return slices.Contains(facts, expected) })
}

func check(who string, facts, terms []string) error {
	for _, term := range terms {
		if !has(facts, term) {
			return fmt.Errorf("%s is %v", who, facts)
		}
	}
	return nil
}

// expect NODES TERM... holds each node's stored status to marks, reasons and key=value facts.
func expect(a *args) {
	nodes := a.nodes()
	a.await(100*time.Millisecond, func(terms []string) error {
		for _, n := range nodes {
			v := n.Status()
			facts := []string{
				string(n.GetPhase()), string(v.Reason), "links=" + string(v.Links.Reason), "reporting=" + string(v.Reporting.Reason),
				fmt.Sprint("epoch=", v.Epoch), fmt.Sprint("holding=", v.IsSilent), fmt.Sprintf("tally=%d/%d", v.ProofCount, v.WitnessCount),
				fmt.Sprintf("confidence=%.2f", v.Factors.Confidence()), fmt.Sprint("witnesses=", v.WitnessCount),
				fmt.Sprint("withdrawn=", n.withdrawn), fmt.Sprint("evicted=", n.evicted),
			}
			for _, other := range a.Nodes {
				if v.Links.Reason != v1alpha1.ReasonLinksWork && strings.Contains(v.Links.Message, string(other.Name)) {
					facts = append(facts, "names="+other.Label)
				}
			}
			if err := check(n.Label, facts, terms); err != nil {
				return err
			}
		}
		return nil
	})
}

// view VIEWERS NODES TERM... holds each viewer's own table to the terms, for those of the nodes that it lists.
// The term "listed" requires that it lists them all.
func expectView(a *args) {
	viewers, nodes := a.nodes(), a.nodes()
	a.await(500*time.Millisecond, func(terms []string) error {
		for _, viewer := range viewers {
			views := viewer.View()
			if most := a.Detector.PassiveView + 2*a.Evaluator.MaxTargets; len(views) == 0 || len(views) > most {
				return fmt.Errorf("%s lists %d peers", viewer.Label, len(views))
			}
			for _, n := range nodes {
				i := slices.IndexFunc(views, func(v detector.PeerView) bool { return v.Contact.Name == n.Name })
				var facts []string
				if i >= 0 {
					v := views[i]
					facts = []string{"listed", string(v.State), fmt.Sprint("ready=", v.Ready), fmt.Sprint("active=", v.Active), fmt.Sprint("epoch=", v.Contact.Epoch)}
				} else if n == viewer || !slices.Contains(terms, "listed") {
					continue
				}
				if err := check(n.Label+" in the table of "+viewer.Label, facts, terms); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// idle lets 100 s pass, in which the API must get no more than its idle rate of writes.
func expectIdle(a *args) {
	const span, rate = 100 * time.Second, 0.12
	before := a.API.Writes.Sum()
	a.Run(span)
	if got := float64(a.API.Writes.Sum()-before) / span.Seconds() / float64(a.Size); got > rate {
		a.fail(fmt.Errorf("%.3f writes a second for each node", got))
	}
}

// quiet SPAN PER-NODE holds gossip to so many packets a second for each node, and under the MTU.
func expectQuiet(a *args) {
	span, most := a.span(), a.number()
	before := a.Net.Sent[wire.KindGossip]
	a.Run(span)
	if got := float64(a.Net.Sent[wire.KindGossip]-before) / span.Seconds() / float64(a.Size); got > most {
		a.fail(fmt.Errorf("%.1f gossip packets a second for each node", got))
	}
	if largest := a.Net.Largest[wire.KindGossip]; largest > wire.MaxGossip {
		a.fail(fmt.Errorf("a gossip packet of %d bytes", largest))
	}
}

// rejections FAULT... requires that the controller or a prober has counted each.
func expectRejections(a *args) {
	for len(a.words) > 0 {
		fault := membership.Fault(a.word())
		if a.API.Rejections[fault] == 0 && !slices.ContainsFunc(a.Nodes, func(n *Node) bool { return n.Dropped[fault] > 0 }) {
			a.fail(fmt.Errorf("nothing was rejected as %s", fault))
		}
	}
}
