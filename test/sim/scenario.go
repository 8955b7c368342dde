package sim

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/settings"
)

// Scenario is a script of faults and expectations, then the changes of phase that
// it should cause. A node that no line of those names must never change.
//
//	sizes 3 5
//	power n1
//	expect n1 SUSPECT Unreachable within 4s
//	heal
//	expect all Ready within 5s
//	-- changes --
//	n1: SUSPECT Ready
type Scenario struct {
	Sizes           []int
	script, changes []string
}

// ParseScenario reads a scenario's text.
func ParseScenario(text string) (Scenario, error) {
	script, changes, _ := strings.Cut(text, "-- changes --")
	s := Scenario{script: lines(script), changes: lines(changes)}
	if len(s.script) == 0 || !strings.HasPrefix(s.script[0], "sizes ") {
		return s, errors.New("a scenario begins with its sizes")
	}
	for _, field := range strings.Fields(s.script[0])[1:] {
		size, err := strconv.Atoi(field)
		if err != nil {
			return s, err
		}
		s.Sizes = append(s.Sizes, size)
	}
	s.script = s.script[1:]
	return s, nil
}

func lines(text string) (kept []string) {
	for line := range strings.Lines(text) {
		if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) != "" {
			kept = append(kept, strings.TrimSpace(line))
		}
	}
	return kept
}

// Play runs the scenario once, from a cluster that is all Ready.
func (s Scenario) Play(seed uint64, size int, trace io.Writer) error {
	o := Defaults(seed, size)
	o.Trace = trace
	script, err := o.configure(s.script)
	if err != nil {
		return err
	}
	w := New(o)
	if err := w.Begin(); err != nil {
		return err
	}
	for _, line := range script {
		w.trace("== %s", line)
		if err := w.Do(line); err != nil {
			return fmt.Errorf("%q: %w", line, err)
		}
		if len(w.Violations) > 0 {
			return fmt.Errorf("%q: %s", line, strings.Join(w.Violations, "; "))
		}
	}
	return s.checkChanges(w)
}

// configure takes the leading lines that set the programs' own flags, and returns the rest.
func (o *Options) configure(script []string) ([]string, error) {
	for i, line := range script {
		fields, flags := strings.Fields(line), pflag.NewFlagSet(line, pflag.ContinueOnError)
		switch fields[0] {
		case "prober":
			settings.BindDetector(flags, &o.Detector)
		case "manager":
			settings.BindEvaluator(flags, &o.Evaluator)
		case "world":
			flags.BoolVar(&o.Standalone, "standalone", false, "")
			flags.IntVar(&o.Zones, "zones", 0, "")
			flags.Uint64Var(&o.Seed, "seed", o.Seed, "")
		default:
			return script[i:], errors.Join(settings.CheckDetector(o.Detector), settings.CheckEvaluator(o.Evaluator))
		}
		if err := flags.Parse(fields[1:]); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the scenario has no script")
}

// Begin waits for all to be Ready, lets the rounds drift apart, and forgets the changes so far.
func (w *World) Begin() error {
	if !w.Standalone {
		if err := w.Do(fmt.Sprintf("expect all Ready within %s", 5*time.Second+2*w.Detector.Interval)); err != nil {
			return fmt.Errorf("starting: %w", err)
		}
	}
	period := max(10*w.Detector.Interval, w.Detector.Refresh)
	w.Run(w.between(period, 2*period))
	for _, n := range w.Nodes {
		n.Changes = nil
	}
	return nil
}

func (s Scenario) checkChanges(w *World) error {
	expected := map[*Node]string{}
	for _, line := range s.changes {
		who, pattern, _ := strings.Cut(line, ":")
		nodes, err := w.Select(who)
		if err != nil {
			return err
		}
		for _, n := range nodes {
			expected[n] = strings.TrimSpace(pattern)
		}
	}
	for _, n := range w.Nodes {
		var nodestate []string
		for _, c := range n.Changes {
			nodestate = append(nodestate, string(c.Phase))
		}
		if ok, err := regexp.MatchString("^(?:"+expected[n]+")$", strings.Join(nodestate, " ")); !ok {
			return errors.Join(err, fmt.Errorf("%s changed %v, expected %q", n.Label, n.Changes, expected[n]))
		}
	}
	return nil
}

// Select reads a set of nodes: n1,n2; all; half; quarter; minority (2 of 5, 7
// of 16, 24 of 64); or, after a "!", all the others. Named sets begin at n1,
// "externals" are the enrolled peers, "witness" is one of n1's, and "circle" is n1 with all that it had when first named.
func (w *World) Select(who string) ([]*Node, error) {
	size := len(w.Nodes)
	if rest, negated := strings.CutPrefix(who, "!"); negated {
		left, err := w.Select(rest)
		return slices.DeleteFunc(slices.Clone(w.Nodes), func(n *Node) bool { return slices.Contains(left, n) }), err
	}
	first := map[string]int{"all": size, "half": size / 2, "quarter": max(size/4, 1), "minority": (size - 1) / 2, "most": size - max(size/3, 1)}
	if size > 16 {
		first["minority"] = size * 3 / 8
	}
	if count, named := first[who]; named {
		return w.Nodes[:count], nil
	}
	if who == "externals" {
		return w.Externals, nil
	}
	if who == "circle" {
		if w.circle == nil {
			w.circle = w.Nodes[:1:1]
			for _, witness := range w.Nodes[0].Status().Assignment.Witnesses {
				w.circle = append(w.circle, w.byName[witness.Name])
			}
		}
		return w.circle, nil
	}
	var nodes []*Node
	for label := range strings.SplitSeq(who, ",") {
		i := slices.IndexFunc(w.Nodes, func(n *Node) bool {
			return n.Label == label || label == "witness" && n.Name == w.Nodes[0].Status().Assignment.Witnesses[0].Name
		})
		if i < 0 {
			return nil, fmt.Errorf("no node %q", label)
		}
		nodes = append(nodes, w.Nodes[i])
	}
	return nodes, nil
}
