package discovery

import (
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/mdns"
	"github.com/miekg/dns"
	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Nothing here sends a packet. test/mesh runs mDNS, in network namespaces.

func link(name string, flags net.Flags, prefixes ...string) Link {
	l := Link{nic: net.Interface{Name: name, Flags: flags}}
	for _, p := range prefixes {
		l.prefixes = append(l.prefixes, netip.MustParsePrefix(p))
	}
	return l
}

func addresses(text string) (all []netip.Addr) {
	for field := range strings.FieldsSeq(text) {
		all = append(all, netip.MustParseAddr(field))
	}
	return all
}

func TestSeedsAreTriedWithBackoffWhileLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var tries atomic.Int32
		f := NewFinder(t.Context(), nil, func(name membership.Name, at netip.AddrPort, route membership.Route) {
			g.Expect(fmt.Sprint(name, " ", at, " ", route)).To(Equal("studio 127.0.0.9:7947 StaticSeed"))
			tries.Add(1)
		}, slog.New(slog.DiscardHandler))
		during := func(span time.Duration, lost ...wire.Contact) int32 {
			f.Seek(lost)
			synctest.Sleep(span)
			return tries.Swap(0)
		}
		studio := wire.Contact{Name: "studio", Seeds: "nonsense 127.0.0.9:7947"}
		g.Expect(during(4*time.Second, studio)).To(BeEquivalentTo(4))
		g.Expect(during(time.Minute, studio)).To(BeEquivalentTo(12))
		g.Expect(during(time.Minute)).To(BeZero())
		g.Expect(during(0, studio)).To(BeEquivalentTo(1))
	})
}

func TestParseSeed(t *testing.T) {
	g := NewWithT(t)
	for seed, expected := range map[string]string{"Studio.lan.:1": "Studio.lan. 1", "[fd00::7]:65535": "fd00::7 65535", "10.0.0.1:7947": "10.0.0.1 7947"} {
		host, port, err := ParseSeed(seed)
		g.Expect(fmt.Sprint(host, " ", port), err).To(Equal(expected))
	}
	for _, seed := range []string{"", "studio", ":7947", "a:0", "a:65536", "fd00::7:7947", "a b:1", "udp://a:1", "a:1\n", strings.Repeat("a", 260) + ":1"} {
		g.Expect(ParseSeed(seed)).Error().To(HaveOccurred(), seed)
	}
}

func TestTheAnnouncedAddress(t *testing.T) {
	const up = net.FlagUp | net.FlagRunning
	all := []Link{
		link("lo", up|net.FlagLoopback, "127.0.0.1/8", "10.9.9.9/32"),
		link("eth9", net.FlagUp, "10.3.0.2/24"),
		link("docker0", up, "172.17.0.1/16"),
		link("utun3", up|net.FlagPointToPoint, "100.64.0.2/10"),
		link("eth0", up, "fe80::1/64", "fd00::2/64", "192.168.1.2/24"),
		link("eth1", up, "10.0.0.2/24"),
	}
	g := NewWithT(t)
	for _, c := range []struct{ peers, defaultRoute, expected string }{
		{"", "", "192.168.1.2"},
		{"", "10.0.0.2", "10.0.0.2"},
		{"", "100.64.0.2", "192.168.1.2"},
		{"192.168.1.7", "10.0.0.2", "192.168.1.2"},
		{"100.64.3.3", "10.0.0.2", "100.64.0.2"},
		{"fd00::7", "", "fd00::2"},
	} {
		g.Expect(choose(all, addresses(c.peers), addresses(c.defaultRoute))).To(Equal(netip.MustParseAddr(c.expected)), "%+v", c)
	}
	g.Expect(choose(all[:2], nil, nil)).Error().To(HaveOccurred())
}

func TestLoopbackNeverMulticasts(t *testing.T) {
	g := NewWithT(t)
	g.Expect(LinkOf(netip.MustParseAddr("127.0.0.1")).Multicasts()).To(BeFalse())
	g.Expect(new(link("lo0", net.FlagLoopback|net.FlagMulticast)).Multicasts()).To(BeFalse())
	g.Expect(new(link("en0", net.FlagMulticast)).Multicasts()).To(BeTrue())
}

func TestAnAdvertCarriesTheLongestNameAndStaysOnTheLink(t *testing.T) {
	g, name := NewWithT(t), membership.Name(strings.Repeat("n", 253))
	lan := link("eth0", 0, "192.168.1.2/24")
	for endpoint, offers := range map[string]int{"192.168.1.7:7000": 1, "10.0.0.7:7000": 0} {
		at := netip.MustParseAddrPort(endpoint)
		message := dns.Msg{Answer: advert{name, at}.Records(dns.Question{Name: service + ".local.", Qtype: dns.TypePTR})}
		g.Expect(message.Pack()).Error().NotTo(HaveOccurred())
		var answer mdns.ServiceEntry
		for _, record := range message.Answer {
			switch r := record.(type) {
			case *dns.A:
				answer.AddrV4 = r.A
			case *dns.SRV:
				answer.Port = int(r.Port)
			case *dns.TXT:
				answer.InfoFields = r.Txt
			}
		}
		found := 0
		lan.offer(&answer, func(n membership.Name, a netip.AddrPort, _ membership.Route) {
			g.Expect(n).To(Equal(name))
			g.Expect(a).To(Equal(at))
			found++
		})
		g.Expect(found).To(Equal(offers))
	}
}
