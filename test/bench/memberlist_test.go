package bench

import (
	"fmt"
	"log"
	"math/rand/v2"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// retuned scales memberlist's timers so that it gives a verdict about as soon as we do.
const retuned = 1.0 / 3

// members is a memberlist cluster, and what its members have said of each other.
type members struct {
	list []*memberlist.Memberlist

	mu sync.Mutex
	// These are by node: who holds it dead, and when it was first suspected and declared dead.
	deadAccordingTo []map[int]bool
	suspected, dead []time.Time
	// A verdict counts once, however many members come to share it.
	counts counts
}

// startMembers uses the LAN defaults, with the probe and gossip timers multiplied by pace.
func startMembers(size int, pace float64, adapt func(node int, c *memberlist.Config)) *members {
	m := &members{suspected: make([]time.Time, size), dead: make([]time.Time, size)}
	for range size {
		m.deadAccordingTo = append(m.deadAccordingTo, map[int]bool{})
	}
	for node := range size {
		c := memberlist.DefaultLANConfig()
		c.Name, c.Events, c.Logger = strconv.Itoa(node), listener{m, node}, log.New(listener{m, node}, "", 0)
		for _, timer := range []*time.Duration{&c.ProbeInterval, &c.ProbeTimeout, &c.GossipInterval} {
			*timer = time.Duration(float64(*timer) * pace)
		}
		adapt(node, c)
		m.list = append(m.list, must(memberlist.Create(c)))
		time.Sleep(rand.N(time.Second / time.Duration(size)))
	}
	for !m.rejoin() {
		time.Sleep(time.Second)
	}
	return m
}

// rejoin reports whether the cluster is whole. memberlist forgets the dead, and leaves it to its user to call them again.
func (m *members) rejoin() (whole bool) {
	whole = true
	for node, member := range m.list {
		if member.NumMembers() < len(m.list) {
			whole = false
			other := m.list[(node+1+rand.N(len(m.list)-1))%len(m.list)]
			_, _ = member.Join([]string{other.LocalNode().Address()}) // the next call tries again
		}
	}
	return whole
}

// crash stops a member without a goodbye, and returns the times to the first suspicion and the first death verdict.
func (m *members) crash(node int) (suspicion, verdict time.Duration) {
	m.mu.Lock()
	m.suspected[node], m.dead[node] = time.Time{}, time.Time{}
	m.mu.Unlock()
	began := time.Now()
	check(m.list[node].Shutdown())
	for time.Since(began) < 10*time.Minute {
		time.Sleep(100 * time.Millisecond)
		m.mu.Lock()
		suspected, dead := m.suspected[node], m.dead[node]
		m.mu.Unlock()
		if !dead.IsZero() {
			return suspected.Sub(began), dead.Sub(began)
		}
	}
	panic(fmt.Sprint("memberlist gave no verdict on ", node))
}

func (m *members) stop() {
	for _, member := range m.list {
		check(member.Shutdown())
	}
}

// listener takes one member's events, and its log, which is the only place where a suspicion shows.
type listener struct {
	*members
	node int
}

var suspicion = regexp.MustCompile(`Suspect (\d+) has failed`)

func (l listener) Write(line []byte) (int, error) {
	if match := suspicion.FindSubmatch(line); match != nil {
		l.about(string(match[1]), func(node int) {
			l.counts.warnings++
			if l.suspected[node].IsZero() {
				l.suspected[node] = time.Now()
			}
		})
	}
	return len(line), nil
}

func (l listener) NotifyLeave(n *memberlist.Node) {
	l.about(n.Name, func(node int) {
		if len(l.deadAccordingTo[node]) == 0 {
			l.counts.verdicts++
		}
		if l.deadAccordingTo[node][l.node] = true; l.dead[node].IsZero() {
			l.dead[node] = time.Now()
		}
	})
}

func (l listener) NotifyJoin(n *memberlist.Node) {
	l.about(n.Name, func(node int) { delete(l.deadAccordingTo[node], l.node) })
}

func (listener) NotifyUpdate(*memberlist.Node) {}

func (l listener) about(name string, record func(node int)) {
	if node, err := strconv.Atoi(name); err == nil { // a member in another process is not followed
		l.mu.Lock()
		defer l.mu.Unlock()
		record(node)
	}
}
