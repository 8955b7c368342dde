package sim

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// History makes up a scenario of overlapping faults from a seed. It expects
// nothing on the way but the invariants, and that all is well after healing.
func History(seed uint64) string {
	h := historyGenerator{Rand: rand.New(rand.NewPCG(seed, 0))}
	h.size = pick(h.Rand, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 7, 9)
	switch h.IntN(50) {
	case 0:
		h.size = 16
	case 1:
		h.size = 40 // enough for overload mode
	}
	script := []string{fmt.Sprint("sizes ", h.size), fmt.Sprint("world --seed=", seed)}
	for range 1 + h.IntN(6) {
		script = append(script, h.fault(), "wait "+h.span(pick(h.Rand, 1, 4, 4, 12, 12, 12, 40, 40, 130)))
	}
	script = append(script, "heal", "wait 5s", "expect all Ready Proven links=LinksWork within 110s")
	if h.IntN(20) == 0 && !strings.Contains(strings.Join(script, "\n"), "enrol") { // each external peer adds to the idle writes
		// Without the wait, a flap or an outage that is still being stored could hold up the verdict.
		lasting := pick(h.Rand, "cut n1 n2", "power n1\nexpect n1 INACTIVE within 110s")
		script = append(script, "wait 30s", lasting, "wait 30s", "idle")
	}
	return strings.Join(append(script, "-- changes --", "all: .*", ""), "\n")
}

type historyGenerator struct {
	*rand.Rand
	size int
	// hasFalseWitness is true once a node is Byzantine or drops new connections. The product promises nothing against two.
	hasFalseWitness bool
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (h *historyGenerator) span(seconds int) string {
	return (time.Duration(1+h.IntN(seconds*100)) * 10 * time.Millisecond).String()
}

func (h *historyGenerator) some(count int) string {
	var labels []string
	for _, i := range h.Perm(h.size)[:count] {
		labels = append(labels, fmt.Sprint("n", i+1))
	}
	return strings.Join(labels, ",")
}

func (h *historyGenerator) fault() string {
	one, other, _ := strings.Cut(h.some(2), ",")
	group := h.some(1 + h.IntN(h.size-1))
	who := pick(h.Rand, one, one, group)
	fault := pick(h.Rand,
		"power "+who, "power "+one, "boot "+who, "sleep "+one, "stall "+who+" "+h.span(6), "step "+who,
		"skew "+one+" "+pick(h.Rand, "500h", "-500h"), "move "+who, "swap "+one+","+other, "delete "+one,
		"cut "+who+" !"+who, "cut "+group+" !"+group, "cut "+one+" "+other, "cut "+one+" "+group, "cut all all",
		"oneway "+who+" !"+who, "oneway !"+who+" "+who, "mend "+who+" all", "mend "+one+" "+other,
		"mtu "+who+" !"+who, "mtu "+one+" "+other, "mtu all all",
		fmt.Sprintf("loss %s all %d%%", who, 10+h.IntN(70)), fmt.Sprintf("loss all all %d%%", 1+h.IntN(20)),
		"flap "+one+" "+h.span(10)+" "+h.span(10), "bursts "+one+" 10s 1s", "delay 1ms "+pick(h.Rand, "20ms", "80ms"), "duplicate 30%",
		"downgrade "+who, "api-slow-reads "+h.span(6),
		"api-cut "+who, "api-down", "api-up", "api-slow "+h.span(10), "api-busy "+h.span(20), "controller-stop", "controller-start",
		"crash "+who, "replace "+one+" "+h.span(20), "heal", "heal",
		"crash "+one, "freeze "+who, "throttle "+one+" 3s", "block-udp "+who, "kubelet-stop "+one, "hang "+one, "replace all "+h.span(10),
		"drop-new "+one, "flush-nat "+who, "lose-leader "+one, "lose-leader "+one+"\npower "+one,
		"cut half !half", "cut half !half", fmt.Sprint("enrol ", pick(h.Rand, 1, 3, 3, 20)),
		"controller-stop\nwait "+h.span(15)+"\ncontroller-start", "controller-stop\nwait "+h.span(15)+"\ncontroller-start",
		"watch-backoff 20s\napi-down\nwait "+h.span(10)+"\napi-up",
		"misbehave "+one+" "+pick(h.Rand, "report-failure", "report-success", "deliver", "report-failure,report-success,replay,forge,leap", "tamper"),
	)
	if strings.HasPrefix(fault, "misbehave") || strings.HasPrefix(fault, "drop-new") {
		if h.hasFalseWitness {
			return h.fault()
		}
		h.hasFalseWitness = true
	}
	return fault
}
