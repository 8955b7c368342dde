package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/memberlist"
	"k8s.io/client-go/util/retry"
)

// TestDetection runs in real time on loopback. The systems take turns: in one process they stall each other.
func TestDetection(t *testing.T) {
	tb := newTable(t, fmt.Sprintf("Silent crash to verdict: median and p95 of %d", *trials),
		"Peers", "peerwatch: taint", "memberlist: death", "Ratio", "memberlist: suspicion", "Retuned: death", "peerwatch: restart to untainted", "Wrong taints")
	for _, size := range sizesOr(3, 5, 16, 64) {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			var taint, untaint, suspicion, death, retunedDeath samples
			wrong := 0
			t.Run("peerwatch", func(t *testing.T) {
				run := onLoopback
				if size > 16 { // so many whole probers would take most of a core
					run = newPoolRunner(t)
				}
				f := newFleet(t, size, run)
				taint, untaint = f.crashInTurn()
				wrong = f.taintCount() - *trials
			})
			t.Run("memberlist", func(*testing.T) {
				var both sync.WaitGroup
				both.Go(func() { suspicion, death = crashMembers(size, 1) })
				both.Go(func() { _, retunedDeath = crashMembers(size, retuned) })
				both.Wait()
			})
			tb.row(strconv.Itoa(size), taint.spread(), death.spread(), speedup(death, taint), suspicion.spread(),
				retunedDeath.spread(), untaint.spread(), strconv.Itoa(wrong))
		})
	}
}

// crashInTurn replaces each victim afterwards, so that none has a raised failure threshold or damping.
func (f *fleet) crashInTurn() (taint, untaint samples) {
	for range *trials {
		settle()
		victim := f.names[0]
		began := f.crash(victim)
		taint = append(taint, f.await(tainted, victim).Sub(began))
		settle()
		began = time.Now()
		f.start(victim)
		untaint = append(untaint, f.await(ready, victim).Sub(began))
		f.replace(victim)
	}
	return taint, untaint
}

// crashMembers makes a new cluster for each crash.
func crashMembers(size int, pace float64) (suspicion, death samples) {
	for range *trials {
		m, stop := membersOnLoopback(size, pace)
		settle()
		suspected, dead := m.crash(rand.N(size))
		suspicion, death = append(suspicion, suspected), append(death, dead)
		stop()
	}
	return suspicion, death
}

func membersOnLoopback(size int, pace float64) (m *members, stop func()) {
	var sockets []*memberlist.NetTransport
	m = startMembers(size, pace, func(_ int, c *memberlist.Config) {
		var socket *memberlist.NetTransport
		// The free TCP port that it picks may be taken for UDP.
		check(retry.OnError(retry.DefaultRetry, func(error) bool { return true }, func() (err error) {
			socket, err = memberlist.NewNetTransport(&memberlist.NetTransportConfig{BindAddrs: []string{"127.0.0.1"}, Logger: c.Logger})
			return err
		}))
		sockets = append(sockets, socket)
		c.Transport, c.BindPort = leftOpen{socket}, socket.GetAutoBindPort()
	})
	return m, func() {
		m.stop()
		for _, socket := range sockets {
			drain(socket)
		}
	}
}

// leftOpen keeps a crashed member's ports open and unread, so that no reset or ICMP tells of the crash.
type leftOpen struct{ *memberlist.NetTransport }

func (leftOpen) Shutdown() error { return nil }

// drain closes a transport, which first needs a reader for what it has received.
func drain(socket *memberlist.NetTransport) {
	closed := make(chan error)
	go func() { closed <- socket.Shutdown() }()
	for {
		select {
		case <-socket.PacketCh():
		case conn := <-socket.StreamCh():
			conn.Close()
		case err := <-closed:
			check(err)
			return
		}
	}
}
