package sim

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/peerwatch/peerwatch/internal/evaluator"
)

// args reads a command's words in turn, and keeps the first mistake.
type args struct {
	*World
	words []string
	err   error
}

func (a *args) word() string {
	if len(a.words) == 0 {
		a.fail(errors.New("too few words"))
		return ""
	}
	word := a.words[0]
	a.words = a.words[1:]
	return word
}

func (a *args) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *args) nodes() []*Node {
	nodes, err := a.Select(a.word())
	a.fail(err)
	return nodes
}

func (a *args) span() time.Duration {
	d, err := time.ParseDuration(a.word())
	a.fail(err)
	return d
}

func (a *args) number() float64 {
	n, err := strconv.ParseFloat(strings.TrimSuffix(a.word(), "%"), 64)
	a.fail(err)
	return n
}

func (a *args) percent() float64 { return a.number() / 100 }

// each reads a set of nodes, and applies f to each with the same further words.
func each(f func(a *args, n *Node)) func(*args) {
	return func(a *args) {
		nodes := a.nodes()
		rest := a.words
		for _, n := range nodes {
			a.words = rest
			f(a, n)
		}
	}
}

func cut(p *Path) { p.Cut = true }

var commands = map[string]func(*args){
	"wait": func(a *args) { a.Run(a.span()) },
	"heal": func(a *args) { a.Heal() },

	"cut":    func(a *args) { a.ImpairBoth(a.nodes(), a.nodes(), cut) },
	"oneway": func(a *args) { a.Impair(a.nodes(), a.nodes(), cut) },
	"mend":   func(a *args) { a.ImpairBoth(a.nodes(), a.nodes(), func(p *Path) { *p = Path{} }) },
	"mtu":    func(a *args) { a.ImpairBoth(a.nodes(), a.nodes(), func(p *Path) { p.SmallOnly = true }) },
	"loss": func(a *args) {
		from, to, loss := a.nodes(), a.nodes(), a.percent()
		a.ImpairBoth(from, to, func(p *Path) { p.Loss = loss })
	},
	"delay":     func(a *args) { a.Net.Delay, a.Net.Jitter = a.span(), a.span() },
	"duplicate": func(a *args) { a.Net.Duplication = a.percent() },
	"flap":      each(func(a *args, n *Node) { n.Flap(a.span(), a.span()) }),
	"bursts":    each(func(a *args, n *Node) { n.Bursts(a.span(), a.span()) }),

	"power": each(func(_ *args, n *Node) { n.PowerOff() }),
	"boot":  each(func(_ *args, n *Node) { n.Start() }),
	"sleep": each(func(_ *args, n *Node) { n.Freeze(true) }),
	"wake":  each(func(_ *args, n *Node) { n.Thaw() }),
	"stall": each(func(a *args, n *Node) { n.Freeze(false); a.After(a.span(), n.Thaw) }),
	"hang":  each(func(_ *args, n *Node) { n.Freeze(false) }),
	"step":  each(func(_ *args, n *Node) { n.StepClock() }),
	"skew":  each(func(a *args, n *Node) { n.clock += a.span(); n.Start() }),
	"move":  each(func(_ *args, n *Node) { n.move(); n.Start() }),
	"swap": func(a *args) {
		if pair := a.nodes(); len(pair) == 2 {
			first, second := pair[0].endpoint, pair[1].endpoint
			pair[0].listen(second)
			pair[1].listen(first)
			pair[0].Start()
			pair[1].Start()
		}
	},

	"crash":          each(func(_ *args, n *Node) { n.CrashProber() }),
	"freeze":         each(func(_ *args, n *Node) { n.FreezeProber() }),
	"throttle":       each(func(a *args, n *Node) { n.Throttle(a.span()) }),
	"block-udp":      each(func(a *args, n *Node) { a.recordHistory(); n.udpBlocked = true }),
	"reject-tcp":     each(func(a *args, n *Node) { a.recordHistory(); n.tcpRejected = true }),
	"drop-tcp":       each(func(a *args, n *Node) { a.recordHistory(); n.tcpDropped = true }),
	"drop-new":       each(func(a *args, n *Node) { a.recordHistory(); n.newConnectionsDropped = true }),
	"drop-inbound":   each(func(a *args, n *Node) { a.recordHistory(); n.inboundConnectionsDropped = true }),
	"drop-http-port": each(func(a *args, n *Node) { a.recordHistory(); n.httpPortDropped = true }),
	"flush-nat":      each(func(a *args, n *Node) { a.recordHistory(); n.serviceRulesFlushed = true }),
	"reject-inbound": each(func(a *args, n *Node) { n.RejectInbound(int(a.number())) }),
	"break-image":    each(func(_ *args, n *Node) { n.ReplaceWithBrokenImage() }),
	"kubelet-stop":   each(func(_ *args, n *Node) { n.StopKubelet() }),
	"enrol":          func(a *args) { a.Enrol(int(a.number())) },
	"unschedule":     each(func(_ *args, n *Node) { n.DeletePod(evaluator.PodMissing, func() {}) }),
	"replace":        each(func(a *args, n *Node) { n.Replace(a.span()) }),
	"roll":           each(func(a *args, n *Node) { gap := a.span(); n.Replace(gap); a.Run(gap + time.Second) }),
	"downgrade":      each(func(_ *args, n *Node) { n.outdated = true; n.Start() }),
	"upgrade":        each(func(_ *args, n *Node) { n.outdated = false; n.Start() }),
	"delete":         each(func(_ *args, n *Node) { n.DeletePeer() }),
	"misbehave": each(func(a *args, n *Node) {
		var behaviours []Behaviour
		for behaviour := range strings.SplitSeq(a.word(), ",") {
			behaviours = append(behaviours, Behaviour(behaviour))
		}
		n.Misbehave(behaviours...)
	}),

	"api-cut":             each(func(_ *args, n *Node) { n.SetAPICut(true) }),
	"api-down":            func(a *args) { a.API.SetDown(true) },
	"api-up":              func(a *args) { a.API.SetDown(false) },
	"api-slow":            func(a *args) { a.API.SetDelay(a.span()) },
	"api-busy":            func(a *args) { a.API.SetBusy(a.span()) },
	"api-slow-reads":      func(a *args) { a.API.SetReadDelay(a.span()) },
	"forbid-round-writes": func(a *args) { a.API.roundUnwritable = true },
	"forbid-round-reads":  func(a *args) { a.API.roundUnreadable = true },
	"api-capacity":        func(a *args) { a.API.SetCapacity(a.number() * float64(a.Size)) },
	"watch-backoff":       func(a *args) { a.API.watchBackoff = a.span() },
	"controller-stop":     func(a *args) { a.StopController() },
	"lose-leader":         each(func(a *args, n *Node) { a.LoseLeader(n) }),
	"controller-start":    func(a *args) { a.StartController() },

	"expect":     expect,
	"view":       expectView,
	"watched":    expectWatched,
	"idle":       expectIdle,
	"quiet":      expectQuiet,
	"rejections": expectRejections,
}

// Do runs one line of a scenario.
func (w *World) Do(line string) error {
	a := &args{World: w, words: strings.Fields(line)}
	name := a.word()
	command, known := commands[name]
	if !known {
		return fmt.Errorf("no command %q", name)
	}
	if command(a); a.err == nil && len(a.words) > 0 {
		return fmt.Errorf("too many words: %q", a.words)
	}
	return a.err
}
