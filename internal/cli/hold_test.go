package cli_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/test/local"
)

func TestHoldAndRelease(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	why := func() string { return r.Run("why", "n2").Prose() }
	r.Expect(r.Run("hold", "n2", "--reason", "driver upgrade", "--for", "2h").Out).To(HavePrefix("peer.peerwatch.io/n2 held out of service until 2"))
	r.Expect(r.Peer(r.Ctx, "n2")).To(HaveField("Spec.Override.ExpiresAt.Time", BeTemporally("~", time.Now().Add(2*time.Hour), 10*time.Minute)))
	r.Eventually(why).Should(And(MatchRegexp(`holds it out of service for another \w+: "driver upgrade"`), ContainSubstring("Tainted peerwatch.io/held:NoSchedule")))

	r.Expect(r.Run("hold", "n2", "--in-service", "--reason", "switch reboot")).To(Equal(clitest.Result{
		Out: "peer.peerwatch.io/n2 held in service until released\n", Err: "warning: This replaces a hold out of service: \"driver upgrade\".\n",
	}))
	r.Expect(r.Peer(r.Ctx, "n2")).To(HaveField("Spec.Override", Equal(&v1alpha1.Override{Mode: v1alpha1.InService, Reason: "switch reboot"})), "the old expiry is gone")
	r.Break(clitest.PowerOff("n2"))
	r.Eventually(why).Should(And(ContainSubstring("is SUSPECT (Unreachable) and ready"), ContainSubstring("Held back: the taint, because an operator holds it in service.")))

	r.Expect(r.Run("release", "n2").Out).To(Equal("peer.peerwatch.io/n2 released\n"))
	r.WaitForNodeState("n2", local.Unreachable)
	r.Expect(r.Run("release", "n2").Out).To(Equal("peer.peerwatch.io/n2 was not held\n"))

	for cause, flags := range map[string][]string{
		"--reason is required":     {"--reason", " "},
		"257 characters":           {"--reason", strings.Repeat("é", 257)},
		"no control characters":    {"--reason", "\x1b[2J"},
		"at least 1s, not 0s":      {"--reason", "test", "--for", "0s"},
		"at least 1s, not -1h0m0s": {"--reason", "test", "--for", "-1h"},
		`flag: must be a duration`: {"--reason", "test", "--for", "2d"},
	} {
		r.Refuses(r.Run(append([]string{"hold", "n1"}, flags...)...), cause)
	}
	r.Expect(r.Peer(r.Ctx, "n1")).To(HaveField("Spec.Override", BeNil()))
	r.Expect(r.Run("hold", "n1", "--reason", strings.Repeat("é", 256)).Status).To(BeZero(), "the limit is the CRD's")
}

func TestCleanupWaitsForTheControllerToGo(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	r.Break(clitest.PowerOff("n2"))
	r.WaitForNodeState("n2", local.Unreachable)
	r.Refuses(r.Run("cleanup"), "a controller is running in the namespace default and would put the marks back")

	r.Stop()
	node := &corev1.Node{}
	r.Expect(r.Client.Get(r.Ctx, client.ObjectKey{Name: "n2"}, node)).To(Succeed())
	foreign := corev1.Taint{Key: "example.com/mine", Effect: corev1.TaintEffectNoSchedule}
	node.Spec.Taints = append(node.Spec.Taints, foreign)
	r.Expect(r.Client.Update(r.Ctx, node)).To(Succeed())
	r.Expect(r.Run("why", "n2").Prose()).To(ContainSubstring("Taints from elsewhere: example.com/mine:NoSchedule."))

	standby := r.Pod(cluster.Manager, "n1")
	r.Lease("crashed", 1)
	r.Eventually(func() string { return r.Run("cleanup").Err }).Should(ContainSubstring("a controller's pod is ready to lead"))
	r.Expect(r.Client.Delete(r.Ctx, standby)).To(Succeed())

	r.Expect(r.Run("cleanup", "--dry-run").Out).To(ContainSubstring("node/n2 cleaned (dry run)\n"))
	r.Expect(r.GetNodeState(r.Ctx, "n2")).To(Satisfy(local.Unreachable))
	r.Expect(r.Run("cleanup")).To(Equal(clitest.Result{Out: "node/n1 cleaned\nnode/n2 cleaned\nnode/n3 cleaned\n"}))
	r.Expect(r.Client.Get(r.Ctx, client.ObjectKey{Name: "n2"}, node)).To(Succeed())
	r.Expect(nodestate.GetCurrent(node).IsEmpty()).To(BeTrue())
	r.Expect(node.Spec.Taints).To(ConsistOf(foreign))

	r.Lease("back", 3600)
	r.Expect(r.Run("cleanup", "--force").Out).To(Equal("No Node has a mark of peerwatch's.\n"))
}
