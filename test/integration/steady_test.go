package integration

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("One node", func() {
	It("is ACTIVE and Ready on its own signature, and stays so when a second joins", func() {
		startManager()
		join("a")
		past := record()
		Expect(peer("a")).To(HaveField("Status", And(HaveField("Reason", "Solo"), HaveField("Confidence", BeEquivalentTo("0.85")))))

		startProber("b")
		awaitProven("a", "b")
		past.expectUntouched("a")
	})
})

var _ = Describe("A sound cluster on IPv6", Ordered, ContinueOnFailure, func() {
	nodes := []string{"a", "b", "c"}
	var health string
	BeforeAll(func() {
		health = freeAddress()
		startManager("--health-address=" + health)
		for _, name := range nodes {
			startProber(name, "--listen=[::1]:0", "--refresh-interval=1s")
		}
		awaitProven(nodes...)
	})

	It("proves every peer", func() {
		for _, name := range nodes {
			awaitPeer(name, HaveField("Status.Endpoint", HavePrefix("[::1]:")),
				HaveField("Status.Confidence", BeEquivalentTo("0.95")), HaveField("Status.Backend.State", BeEquivalentTo("None")))
		}
		Eventually(observations).Should(And(HaveLen(6), HaveEach(HaveField("Status", beAccepted()))))
	})

	It("spares the API server its record of field owners", func() {
		Expect(peer("a")).To(HaveField("ManagedFields", BeEmpty()))
	})

	It("answers health checks", func() {
		for _, url := range []string{"http://" + health, probers["a"].URL()} {
			Expect(get(url + "/healthz")).Error().NotTo(HaveOccurred())
			Expect(get(url + "/readyz")).Error().NotTo(HaveOccurred())
		}
	})

	It("logs nothing and writes no verdict while reports are refreshed", func() {
		const writes = `peerwatch_prober_writes_total{result="ok"}`
		logs, before, past := cluster.Logs(), must(metric(probers["a"].URL(), writes)), record()
		Eventually(metric).WithArguments(probers["a"].URL(), writes).Should(BeNumerically(">=", before+4))
		Expect(cluster.Logs()).To(Equal(logs))
		for _, name := range nodes {
			Expect(past.peers.of(name)).To(HaveLen(1))
			Expect(past.nodes.of(name)).To(HaveLen(1))
		}
	})

	It("still takes a hold by server-side apply, and drops it when it is applied away", func() {
		file := filepath.Join(GinkgoT().TempDir(), "peer.yaml")
		for _, step := range [][2]string{{"{override: {mode: OutOfService, reason: fans}}", ready + " peerwatch.io/held:NoSchedule"}, {"{}", ready}} {
			Expect(os.WriteFile(file, []byte("{apiVersion: peerwatch.io/v1alpha1, kind: Peer, metadata: {name: b}, spec: "+step[0]+"}"), 0o600)).To(Succeed())
			out, err := kubectl("apply", "--server-side", "-f", file)
			Expect(err).NotTo(HaveOccurred(), out)
			awaitLook(step[1], "b")
		}
	})

	It("has a prober that is alive but not ready while it cannot announce, and that stops when told to", func() {
		Expect(api.Delete(ctx, must(node("c")))).To(Succeed())
		Eventually(func() error { _, err := get(probers["c"].URL() + "/readyz"); return err }).Should(MatchError(ContainSubstring("503")))
		Expect(get(probers["c"].URL() + "/healthz")).Error().NotTo(HaveOccurred())
		Eventually(probers["c"].Log).Should(ContainSubstring(`reading the Node c`))
		Expect(probers["c"].Signal(syscall.SIGTERM)).To(Succeed())
		Eventually(probers["c"].Done()).Should(BeClosed())
	})
})

var _ = DescribeTable("A senseless command line is refused at start", func(program, flag, complaint string) {
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	args := []string{"--kubeconfig=" + server.Kubeconfig, flag}
	if program == "prober" {
		args = append([]string{"--node-name=a", "--listen=127.0.0.1:0", "--http-address=127.0.0.1:0"}, args...)
	}
	out, err := exec.CommandContext(limited, filepath.Join(bin, program), args...).CombinedOutput()
	Expect(err).To(MatchError("exit status 2"))
	Expect(string(out)).To(ContainSubstring(complaint))
},
	func(program, flag, _ string) string { return program + " " + flag },
	Entry(nil, "manager", "--quorum=1", "--quorum must"),
	Entry(nil, "manager", "--report-ttl=1s", "--report-ttl must"),
	Entry(nil, "manager", "--dead-hold=90", `"--dead-hold"`),
	Entry(nil, "manager", "--leader-lease=1s", "--leader-lease must"),
	Entry(nil, "manager", "--backend-node-conditions=ready", "--backend-node-conditions must"),
	Entry(nil, "manager", "--backend-min-allocatable-gpus=-1", "--backend-min-allocatable-gpus must"),
	Entry(nil, "manager", "clean", "the only command is cleanup"),
	Entry(nil, "prober", "--round-interval=100ms", "--round-interval must"),
	Entry(nil, "prober", "--recovery-grace=5", "--recovery-grace must"),
	Entry(nil, "prober", "--node-name=GPU_1", "--node-name must"),
)
