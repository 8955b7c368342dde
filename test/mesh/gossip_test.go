//go:build e2e && linux

package mesh

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

func TestANodeCutFromTheAPIStillTestifies(t *testing.T) {
	nodes := []string{"n1", "n2", "n3"}
	c := newCluster(t, nodes...)
	for _, node := range nodes {
		c.runNode(node)
	}
	c.awaitMesh("2/2", nodes...)

	c.inject(fault.APICut("n2"))
	c.timed("n3 loses power until its Peer is SUSPECT", func() {
		c.inject(fault.PowerLoss("n3"))
		c.Eventually(c.status("n3")).Should(HaveField("State", v1alpha1.StateSuspect))
	})
	failureReport := func(observer, carrier v1alpha1.PeerName) OmegaMatcher {
		return And(HaveField("Spec.Observer", observer), HaveField("Spec.Carrier", carrier),
			HaveField("Spec.DirectStatus", BeEquivalentTo("TIMEOUT")), HaveField("Status.Accepted", HaveValue(BeTrue())))
	}
	c.Eventually(c.observations("n3")).Should(ContainElements(failureReport("n1", ""),
		And(failureReport("n2", "n1"), HaveField("Spec.Route", BeEquivalentTo("Gossip")), HaveField("Spec.ChainDepth", BeNumerically(">=", 1)))))
	c.Expect(c.status("n3")()).To(HaveField("Tally", "0/2"))

	// It is alive to its peers, and cut from the API.
	c.Eventually(c.status("n2")).Should(And(HaveField("State", v1alpha1.StateActive), HaveField("Conditions",
		ContainElement(And(HaveField("Type", v1alpha1.ConditionReporting), HaveField("Status", metav1.ConditionFalse))))))
}

// Eight nodes are more than one prober's five targets, so some must hear of the death by gossip.
func TestEveryTableShowsADeathWithTheAPIDown(t *testing.T) {
	nodes := []string{"n1", "n2", "n3", "n4", "n5", "n6", "n7", "n8"}
	c := newCluster(t, nodes...)
	for _, node := range nodes {
		c.runNode(node)
	}
	c.timed("the last start until every table lists every node", func() { c.awaitMesh("5/5", nodes...) })
	survivors := nodes[:7]
	byGossip := slices.ContainsFunc(survivors, func(node string) bool {
		peer, err := c.view(node, "n8")()
		return err == nil && peer.Measured == nil
	})
	c.Expect(byGossip).To(BeTrue())

	c.stopAPI()
	c.timed("n8 loses power until all seven tables say SUSPECT", func() {
		c.inject(fault.PowerLoss("n8"))
		c.awaitSuspect("n8", survivors...)
	})
	for _, node := range survivors[1:] {
		c.awaitReady(node, "n1")
	}

	var took []time.Duration
	for range 200 {
		began := time.Now()
		c.Expect(c.get("n1", "/v1/peers")).To(ContainSubstring(`"SUSPECT"`))
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	t.Logf("GET /v1/peers on a new connection: median %s, 99th percentile %s", took[100], took[197])

	c.timed("n8 returns until all seven tables say ready", func() {
		c.Expect(c.lan.Heal(c.ctx)).To(Succeed())
		c.awaitReady("n8", survivors...)
	})
}
