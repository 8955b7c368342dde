//go:build linux && e2e

package cluster_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/internal/links"
)

const (
	small = 100
	large = 1422 // fills the overlay's MTU
)

// linkFaults checks every directed link under each fault: those it names are dead, and no other.
func (f fixture) linkFaults(t *testing.T) {
	var overlay []links.End
	underlay := []links.End{{Name: "api", Host: f.ControlPlane(), Address: f.ControlPlane().IPv4}}
	for _, n := range f.Nodes() {
		overlay = append(overlay, links.End{Name: n.Name[:1], Host: n.Host, Address: n.OverlayIP()})
		underlay = append(underlay, links.End{Name: n.Name[:1], Host: n.Host, Address: n.IPv4})
	}
	const (
		aToPeers, peersToA = " a>b a>c", " b>a c>a"
		aAndPeers          = aToPeers + peersToA
		aAndAPI            = " a>api api>a"
		allPeers           = aAndPeers + " b>c c>b"
	)
	for _, test := range []struct {
		name              string
		fault             fault.Fault
		size              int
		overlay, underlay string
	}{
		{"power loss", fault.PowerLoss("a"), small, aAndPeers, aAndPeers + aAndAPI},
		{"stall", fault.Stall("a"), small, "", ""},
		{"overlay cut", fault.OverlayCut("a"), small, aAndPeers, ""},
		{"deaf", fault.Deaf("a"), small, peersToA, peersToA},
		{"mute", fault.Mute("a"), small, aToPeers, aToPeers},
		{"API cut", fault.APICut("a"), small, "", aAndAPI},
		{"total loss", fault.Loss("a", 100), small, aAndPeers, aAndPeers + aAndAPI},
		{"large packets", fault.LargePacketLoss("a"), large, aAndPeers, aAndPeers},
		{"large packets, not small", fault.LargePacketLoss("a"), small, "", ""},
		{"large packets everywhere", fault.LargePacketLossEverywhere(), large, allPeers, allPeers},
		{"split", fault.Split([]string{"a"}, []string{"b", longName}), small, aAndPeers, aAndPeers},
		{"pair cut", fault.PairCut("a", "b"), small, "a>b b>a", "a>b b>a"},
		{"all links cut", fault.AllLinksCut(), small, allPeers, allPeers},
	} {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			expectDead := func(ends []links.End, expected string) {
				g.Eventually(links.Dead).WithArguments(ends, test.size).Should(ConsistOf(strings.Fields(expected)))
			}
			g.Expect(f.Inject(t.Context(), test.fault)).To(Succeed())
			expectDead(overlay, test.overlay)
			expectDead(underlay, test.underlay)
			g.Expect(f.Heal(t.Context())).To(Succeed())
			expectDead(overlay, "")
			expectDead(underlay, "")
		})
	}
}
