//go:build e2e && linux

package mesh

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/test/local"
)

// enrol does as an operator would: it pipes the host's manifest into the plugin.
func (c *cluster) enrol(host string, flags ...string) {
	cmd := exec.CommandContext(c.ctx, local.Program("kubectl-peers"), "enroll", "-f", "-", "--kubeconfig="+c.api.Kubeconfig)
	cmd.Stdin = strings.NewReader(c.print(host, append(flags, "manifest")...))
	out, err := cmd.CombinedOutput()
	c.Expect(err).NotTo(HaveOccurred(), "%s", out)
}

func (c *cluster) awaitProven(name string) {
	c.t.Helper()
	c.Eventually(c.status(name)).Should(And(HaveField("State", v1alpha1.StateActive), HaveField("Tally", "2/2"),
		HaveField("Proven", true), HaveField("Endpoint", c.endpoint(name).String())))
}

// Only n1 has mDNS, as if n2 were on another subnet.
func TestExternalPeers(t *testing.T) {
	c := newCluster(t, "n1", "n2", "studio", "tower", "impostor")
	c.runNode("n1")
	c.runNode("n2", "--mdns=false")
	c.awaitMesh("1/1", "n1", "n2")
	// The backend that it checks is its own HTTP server.
	c.configure("studio", "studio", "backend: {http: [{port: 7948, path: /healthz}]}\n")
	c.configure("tower", "tower", "mdns: false\n")
	c.runAlone("studio")
	c.runAlone("tower")

	c.enrol("studio", noSeed)
	c.timed("enrolled until ready at n1, by mDNS", func() { c.awaitReady("studio", "n1") })
	c.Expect(c.view("n1", "studio")()).To(HaveField("FoundBy", membership.RouteDiscovered))
	c.awaitProven("studio")
	c.Eventually(c.status("studio")).Should(HaveField("Backend.State", BeEquivalentTo("Ready")))

	c.enrol("tower", "--seed=tower.test:7947", "--seed=172.30.0.250:7947")
	c.timed("enrolled until ready at n2, by seed", func() { c.awaitReady("tower", "n2") })
	c.awaitProven("tower")
	c.Expect(c.observations("tower")()).To(ContainElement(HaveField("Spec.Route", BeEquivalentTo("StaticSeed"))))

	c.timed("a move until its Peer is proven again, by mDNS", func() {
		c.move("studio", 100)
		c.awaitProven("studio")
	})
	c.timed("a move until its Peer is proven again, by seed", func() {
		c.move("tower", 101)
		c.publishNames()
		c.awaitProven("tower")
	})

	// The impostor has another key and a higher epoch. It takes tower's name, by mDNS and at its very address.
	known, err := c.status("tower")()
	c.Expect(err).NotTo(HaveOccurred())
	c.processes["tower"].Kill()
	c.move("tower", 102)
	c.move("impostor", 101)
	c.configure("impostor", "tower", "")
	c.runAlone("impostor")
	c.Eventually(c.status("tower")).Should(HaveField("State", v1alpha1.StateSuspect))
	for _, node := range []string{"n1", "n2"} {
		c.Eventually(c.get).WithArguments(node, "/metrics").Should(MatchRegexp(`dropped_total\{reason="BadSignature"\} [1-9]`))
	}
	c.Consistently(c.status("tower"), 2*time.Second).Should(And(HaveField("State", v1alpha1.StateSuspect), HaveField("AcceptedEpoch", known.AcceptedEpoch)))
	c.awaitSuspect("tower", "n1", "n2")

	// Deleting the Peer revokes the key, though the machine is back and still answers.
	c.publishNames()
	c.runAlone("tower")
	c.awaitProven("tower")
	c.Expect(c.api.Client.Delete(c.ctx, &v1alpha1.Peer{Name: "tower"})).To(Succeed())
	withoutTower := HaveField("Peers", Not(ContainElement(HaveField("Name", membership.Name("tower")))))
	c.timed("deleted until no table lists it", func() {
		c.Eventually(c.table).WithArguments("n1").Should(withoutTower)
		c.Eventually(c.table).WithArguments("n2").Should(withoutTower)
	})
	c.Consistently(c.table, 2*time.Second).WithArguments("n1").Should(withoutTower)

	// With no API, no mDNS and no seed, n2 can learn of a move only from n1.
	c.stopAPI()
	c.timed("a move until ready at n2, from a peer", func() {
		c.move("studio", 103)
		c.awaitReady("studio", "n2")
	})
}
