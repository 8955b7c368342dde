//go:build linux && e2e

package e2e

import (
	"crypto/ed25519"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

func defineExternalPeerSpecs(l *lab) {
	DescribeTable("external peers take no witness from a Node, and a dead node is still found", full, func(node string, peerCount, expectedNotWatched int) {
		w, _ := l.startWorkload(node)
		var externalNames []string
		for index := range peerCount {
			// These names sort before those of the Nodes.
			peer := l.enrollPeer(fmt.Sprintf("external-%d-%03d", peerCount, index))
			DeferCleanup(func() error { return l.api.Delete(ctx, peer) })
			externalNames = append(externalNames, peer.Name)
		}
		l.victims = append(l.victims, externalNames...)
		Eventually(func(g Gomega) {
			notWatchedCount := 0
			for _, name := range externalNames {
				if status := l.peer(name).Status; v1alpha1.Reason(status.Reason) == v1alpha1.ReasonNotWatched {
					notWatchedCount++
				} else {
					g.Expect(status.Witnesses).NotTo(BeEmpty(), name)
				}
			}
			g.Expect(notWatchedCount).To(Equal(expectedNotWatched))
		}).Should(Succeed())
		time.Sleep(quiet)
		l.awaitCalm()
		Expect(l.changesTo(node, "")).To(BeEmpty())

		l.inject(fault.PowerLoss(node), node)
		l.waitForDemotion(v1alpha1.ReasonUnreachable, node)
		w.awaitRunning(Not(Equal(node)))
		measured("the replacement runs", time.Since(l.began))
	},
		Entry("with 40 enrolled", node4, 40, 0),
		Entry("with 200 enrolled", node3, 200, 200-64),
	)
}

// enrollPeer stores an external Peer with a new key. No prober runs for it.
func (l *lab) enrollPeer(name string) *v1alpha1.Peer {
	GinkgoHelper()
	publicKey, _, err := ed25519.GenerateKey(nil)
	Expect(err).NotTo(HaveOccurred())
	peer := &v1alpha1.Peer{Name: name, Spec: v1alpha1.PeerSpec{External: &v1alpha1.External{PublicKey: publicKey}}}
	Expect(l.api.Create(ctx, peer, client.FieldOwner("e2e"))).To(Succeed())
	return peer
}
