package cli_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/cli/report"
)

type packet = clitest.Packet

func across(side ...string) func(packet) bool {
	return func(p packet) bool { return slices.Contains(side, p.From) != slices.Contains(side, p.To) }
}

func TestWhyTellsFaultsApart(t *testing.T) {
	const tainted, untainted = "Tainted peerwatch.io/unreachable:NoSchedule", "No taint of peerwatch's."
	// Each asks about n2. No two have the same cause.
	for _, c := range []struct {
		cause   string
		peers   int
		fault   clitest.Fault
		crashed []string
		says    []string
	}{
		{cause: "MachineDown", peers: 3, fault: clitest.PowerOff("n2"), says: []string{
			"n2 is SUSPECT (Unreachable) and not ready", "It does not answer n1 and n3.", "Its prober does not write to the API server.",
			"0.00, because proof is 0", "of the 90s dead hold are left", "not counted (ObserverAbsent)", tainted,
		}},
		{cause: "Overlay", peers: 3, fault: clitest.Fault{Drop: across("n2")}, says: []string{
			"SUSPECT (Isolated)", "no answer; n2 is itself SUSPECT", "Kubernetes itself shows the Node as Ready", tainted,
		}},
		{cause: "InboundFirewall", peers: 3, fault: clitest.Fault{Drop: func(p packet) bool { return p.To == "n2" }}, says: []string{
			"SUSPECT (ReceivesNothing)", "no answer, yet packets from n2 arrive", tainted,
		}},
		{cause: "OutboundFirewall", peers: 3, fault: clitest.Fault{Drop: func(p packet) bool { return p.From == "n2" }}, says: []string{
			"SUSPECT (SendsNothing)", "no answer, yet packets from n1 arrive", tainted,
		}},
		{cause: "APIServerPath", peers: 3, fault: clitest.Fault{APIDisconnected: []string{"n2"}}, says: []string{
			"n2 is ACTIVE (CutFromAPI) and ready", "node.kubernetes.io/unreachable", "answered; written by n", untainted,
		}},
		{cause: "PacketLoss", peers: 3, fault: clitest.Fault{Drop: func(p packet) bool { return p.Touches("n2") && rand.IntN(100) < 25 }}, says: []string{
			"n2 is ACTIVE (LossyLinks) and not ready", "answered, but lossy or slow", "Tainted peerwatch.io/degraded:PreferNoSchedule",
		}},
		{cause: "MTU", peers: 3, fault: clitest.Fault{Drop: func(p packet) bool { return p.Touches("n2") && p.Large() }}, says: []string{
			"SUSPECT (LargePacketsLost)", "small packets are answered, full-size ones are not", "It cannot become INACTIVE", "Nothing is evicted", tainted,
		}},
		{cause: "OneLink", peers: 3, fault: clitest.Fault{Drop: func(p packet) bool { return p.Touches("n2") && p.Touches("n3") }}, says: []string{
			"n2 is ACTIVE (Proven) and ready", "n3 reaches n2 only through a relay", "between it and n3 is broken", untainted,
			"No backend check is configured, so peerwatch.io/backend-ready is never true.",
		}},
		{cause: "Partition", peers: 5, fault: clitest.Fault{Drop: across("n1", "n2")}, says: []string{
			"SUSPECT (Partitioned)", "on the smaller side, with n1.", tainted,
		}},
		{cause: "EvenSplit", peers: 4, fault: clitest.Fault{Drop: across("n1", "n2")}, says: []string{
			"ACTIVE (NoMainGroup)", "no peer is demoted", "on one side, with n1.", untainted,
		}},
		{cause: "AllLinksDown", peers: 2, fault: clitest.Fault{Drop: func(packet) bool { return true }}, says: []string{
			"ACTIVE (NoMainGroup)", "n1 gets no answer from n2", "Allow UDP 7947", untainted,
		}},
		{cause: "MTUEverywhere", peers: 3, fault: clitest.Fault{Drop: packet.Large}, says: []string{
			"ACTIVE (NoMainGroup)", "too large for the whole network", untainted,
		}},
		{cause: "ProberDown", peers: 3, fault: clitest.PowerOff("n2"), crashed: []string{"n2"}, says: []string{
			"SUSPECT (ProberDown)", "Its pod is CrashLoopBackOff: see 'kubectl -n default describe pod prober-n2'", "never becomes INACTIVE", "Nothing is evicted", untainted,
			"A prober fault sets no taint", "peerwatch.io/ready=true",
		}},
		{cause: "MostProbersDown", peers: 3, fault: clitest.Fault{Drop: func(packet) bool { return true }, APIDisconnected: three[1:]}, crashed: three[1:], says: []string{
			"ACTIVE (MostProbersDown)", "no peer is demoted", untainted,
		}},
	} {
		t.Run(c.cause, func(t *testing.T) {
			r := clitest.New(t)
			r.Start(clitest.Names("n", c.peers))
			for _, node := range c.crashed {
				r.CrashLoop(node)
			}
			r.Break(c.fault)
			r.Eventually(func(g Gomega) {
				result := r.Run("why", "n2")
				for _, words := range c.says {
					g.Expect(result.Prose()).To(ContainSubstring(words), result.Out)
				}
				g.Expect(result.Err).To(BeEmpty())
				g.Expect(clitest.JSON[report.Why](r, "why", "n2").Cause).To(HaveField("Kind", c.cause))
			}).Should(Succeed())
		})
	}
}

func TestWhyShowsTheArithmeticAndTheWindow(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	r.SetBackend("n2", clitest.Workstation)
	r.Eventually(func() string { return r.Run("why", "n2").Prose() }).Should(And(
		ContainSubstring("0.95 = proof 1.00 x (0.40 + 0.60 x freshness 1.00) x witness 0.95"),
		ContainSubstring("one other witness agrees. To prove a peer it must be at least 0.70."),
		MatchRegexp(`n1 -> n2 [0-9.]+ms \d+% \d+s 0.95 answered`),
		MatchRegexp(`would report that within [0-9.]+m?s`),
		ContainSubstring("GPUs: 2 x NVIDIA RTX 4090 (24564 MiB) Models: llama3.3:70b, "),
		Not(ContainSubstring("Likely cause")),
	))
}

func workload(r *clitest.Rig, name, node string, owned bool) {
	pod := &corev1.Pod{
		Namespace: clitest.Namespace, Name: name, Labels: map[string]string{v1alpha1.LabelEvict: "true"},
		Spec: corev1.PodSpec{
			NodeName: node, Containers: []corev1.Container{{Name: "model", Image: "model"}},
			TerminationGracePeriodSeconds: new(int64(0)), // so that an evicted pod is gone, and only its Event is left
		},
	}
	if owned {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "model", UID: "1", Controller: new(true)}}
	}
	r.Create(pod)
}

func TestWhyShowsWhatWasEvictedAndHeldBack(t *testing.T) {
	r := clitest.New(t)
	r.Start([]string{"n", "n2", "n3"}, "--dead-hold=1s")
	workload(r, "moves", "n2", true)
	workload(r, "orphan", "n2", false)
	r.Break(clitest.PowerOff("n2"))
	r.Eventually(func() string { return r.Run("why", "n2").Prose() }).Should(And(
		ContainSubstring("n2 is INACTIVE"),
		ContainSubstring("default/moves EvictedFromPeer: Evicted: peer n2 is INACTIVE"),
		MatchRegexp("default/orphan NoController: .* nothing would replace it"),
		ContainSubstring("still here: default/orphan (when INACTIVE)."),
		MatchRegexp("SUSPECT to INACTIVE.*ACTIVE to SUSPECT"),
	))
	r.Expect(clitest.JSON[report.Why](r, "why", "n").Evictions).To(BeEmpty(), "a peer whose name begins the other's")
}

func TestObserveOnlyIsNamedAsWhatHoldsBack(t *testing.T) {
	r := clitest.New(t)
	r.Pod(cluster.Manager, "n1", "--observe-only")
	r.Start(three, "--observe-only")
	r.Break(clitest.PowerOff("n2"))
	r.Eventually(func() string { return r.Run("why", "n2").Prose() }).Should(
		ContainSubstring("observe only. It would have set the taint peerwatch.io/unreachable:NoSchedule."))
	r.Expect(r.Run().Out).To(MatchRegexp(`n2 +SUSPECT .* observe-only\n`))
	r.Expect(r.Run("cleanup")).To(HaveField("Status", 0), "this controller puts nothing back")
}

func TestTextFromPeersStaysText(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	r.Stop()
	r.Poison("n2")
	for _, args := range [][]string{{"why", "n2"}, {"-o", "wide"}, {"doctor"}, {"why", "n2", "-o", "json"}, {"why", "n2", "-o", "yaml"}} {
		out := r.Run(args...).Out
		r.Expect(out).To(ContainSubstring("onerror"), "%q", args)
		r.Expect(out).NotTo(MatchRegexp("[\x1b\a\r\u009b]|\nforged"), "%q", args)
	}
	r.Expect(r.Run("why", "n2").Out).To(ContainSubstring(`\x1b[2J`))
	r.Expect(clitest.JSON[report.Why](r, "why", "n2").Verdict).To(ContainElement(clitest.Hostile), "JSON keeps it exactly")
}
