//go:build linux && e2e

package lan_test

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/internal/leftovers"
	"github.com/peerwatch/peerwatch/test/cluster/internal/links"
	"github.com/peerwatch/peerwatch/test/cluster/lan"
)

func start(t *testing.T, name string) *lan.LAN {
	g := NewWithT(t)
	l, err := lan.Start(t.Context(), lan.Options{Name: name, Hosts: []string{"a", "b", "c"}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(l.Close()).To(Succeed()) })
	return l
}

func ends(l *lan.LAN) (v4, v6 []links.End) {
	for _, h := range l.Hosts() {
		v4 = append(v4, links.End{Name: h.Name, Host: h, Address: h.IPv4})
		v6 = append(v6, links.End{Name: h.Name, Host: h, Address: h.IPv6})
	}
	return v4, v6
}

func TestFaultsAddUpOnBothFamiliesOfOneLAN(t *testing.T) {
	g, l := NewWithT(t), start(t, "")
	v4, v6 := ends(l)
	bystander, _ := ends(start(t, ""))
	g.Expect(l.Inject(t.Context(), fault.Deaf("a"))).To(Succeed())
	g.Expect(l.Inject(t.Context(), fault.PairCut("b", "c"))).To(Succeed())
	for _, family := range [][]links.End{v4, v6} {
		g.Eventually(links.Dead).WithArguments(family, 100).Should(ConsistOf("b>a", "c>a", "b>c", "c>b"))
	}
	g.Eventually(links.Dead).WithArguments(bystander, 100).Should(BeEmpty())
	g.Expect(l.Heal(t.Context())).To(Succeed())
	for _, family := range [][]links.End{v4, v6} {
		g.Eventually(links.Dead).WithArguments(family, 100).Should(BeEmpty())
	}
}

func TestLossDropsItsShare(t *testing.T) {
	l := start(t, "")
	v4, _ := ends(l)
	a, b, c := v4[0], v4[1], v4[2]
	for _, test := range []struct {
		name     string
		fault    fault.Fault
		from, to links.End
		percent  int
	}{
		{"outbound", fault.Loss("a", 30), a, b, 30},
		{"inbound", fault.Loss("a", 30), b, a, 30},
		{"others", fault.Loss("a", 30), b, c, 0},
		{"everywhere", fault.LossEverywhere(20), b, c, 20},
		{"none", fault.Loss("a", 0), a, b, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			g, lost := NewWithT(t), 0
			g.Expect(l.Heal(t.Context())).To(Succeed())
			g.Expect(l.Inject(t.Context(), test.fault)).To(Succeed())
			for range 10 {
				arrived, err := links.Delivered(test.from, test.to, 16, 100)
				g.Expect(err).NotTo(HaveOccurred())
				lost += 100 - arrived
			}
			// Over five standard deviations.
			g.Expect(lost).To(BeNumerically("~", 10*test.percent, min(80, 10*test.percent)))
		})
	}
}

func TestMulticastReachesAllButTheDeaf(t *testing.T) {
	for _, address := range []string{"224.0.0.251", "ff02::fb"} {
		g, l := NewWithT(t), start(t, "")
		group := &net.UDPAddr{IP: net.ParseIP(address), Port: 5353}
		conns := map[string]*net.UDPConn{}
		for _, h := range l.Hosts() {
			g.Expect(h.Do(func() (err error) {
				conns[h.Name], err = net.ListenMulticastUDP("udp", nil, group)
				return err
			})).To(Succeed())
			t.Cleanup(func() { g.Expect(conns[h.Name].Close()).To(Succeed()) })
		}
		hears := func(host string) error {
			_, sendErr := conns["a"].WriteTo([]byte("hello"), group)
			g.Expect(conns[host].SetDeadline(time.Now().Add(200 * time.Millisecond))).To(Succeed())
			_, err := conns[host].Read(make([]byte, 16))
			return errors.Join(sendErr, err)
		}
		g.Expect(l.Inject(t.Context(), fault.Deaf("c"))).To(Succeed())
		g.Eventually(hears).WithArguments("b").Should(Succeed(), address)
		g.Expect(hears("c")).To(MatchError(os.ErrDeadlineExceeded), address)
		g.Expect(l.Heal(t.Context())).To(Succeed())
		g.Eventually(hears).WithArguments("c").Should(Succeed(), address)
	}
}

func TestStallHoldsAHostsProcesses(t *testing.T) {
	g, l := NewWithT(t), start(t, "")
	g.Expect(l.Inject(t.Context(), fault.Stall("a"))).To(Succeed())
	done := make(chan error, 1)
	go func() { done <- l.Host("a").Command(t.Context(), "true").Run() }()
	g.Expect(l.Host("b").Command(t.Context(), "ip", "address").Output()).To(ContainSubstring(l.Host("b").IPv4.String() + "/24"))
	g.Consistently(done, 500*time.Millisecond).ShouldNot(Receive())
	g.Expect(l.Heal(t.Context())).To(Succeed())
	g.Eventually(done).Should(Receive(Succeed()))
}

func TestRefusals(t *testing.T) {
	g, name := NewWithT(t), leftovers.Name()
	l := start(t, name)
	for expected, opts := range map[string]lan.Options{
		"in use":     {Name: name, Hosts: []string{"a"}},
		"lower-case": {Name: "a/b", Hosts: []string{"a"}},
		"used twice": {Hosts: []string{"a", "b", "a"}},
		"0 hosts":    {},
	} {
		g.Expect(lan.Start(t.Context(), opts)).Error().To(MatchError(ContainSubstring(expected)))
	}
	for expected, f := range map[string]fault.Fault{
		`no host is named "z"`: fault.PowerLoss("a", "z"),
		"want 0 to 100":        fault.Loss("a", 101),
		"no API":               fault.APIOutage(),
	} {
		g.Expect(l.Inject(t.Context(), f)).To(MatchError(ContainSubstring(expected)))
	}
	v4, _ := ends(l)
	g.Eventually(links.Dead).WithArguments(v4, 100).Should(BeEmpty())
}
