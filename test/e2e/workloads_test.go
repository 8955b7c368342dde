//go:build linux && e2e

package e2e

import (
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

func workloadSpecs(f *fleet) {
	It("power loss: moves the pods that opted in, leaves the others, and keeps new ones away", func() {
		server, job := f.launch(deploymentFile, "server", gpu1), f.launch(jobFile, "job", gpu1)
		stays := f.launch(deploymentFile, "stays", gpu1, func(t *corev1.PodTemplateSpec) { delete(t.Labels, v1alpha1.LabelEvict) })
		for _, w := range []workload{server, job} {
			w.awaitRunning(Equal(gpu1))
		}
		untouched := stays.awaitRunning(Equal(gpu1))

		f.inject(fault.PowerLoss(gpu1), gpu1)
		f.waitForDemotion(v1alpha1.ReasonUnreachable, gpu1)
		f.expectAvoided(deploymentFile, gpu1, 5*time.Second)
		server.awaitRunning(Not(Equal(gpu1)))
		measured("the Deployment's replacement runs", time.Since(f.began))
		Expect(time.Since(f.began)).To(BeNumerically(">", 10*time.Second), "evict-after is never cut short")
		Expect(f.peer(gpu1).Status.State).To(Equal(v1alpha1.StateSuspect), "evict-after does not wait for INACTIVE")
		job.awaitRunning(Not(Equal(gpu1)))
		measured("the Job's replacement runs", time.Since(f.began))
		f.awaitEvent(string(v1alpha1.ReasonEvictedFromPeer))
		f.awaitCause(gpu1, "MachineDown")
		Expect(job.pods()).To(ContainElement(HaveField("Status.Conditions", ContainElement(And(
			HaveField("Type", corev1.PodReady), HaveField("Reason", BeEquivalentTo(v1alpha1.ReasonEvictedFromPeer)))))))
		Expect(stays.pods()).To(ConsistOf(And(HaveField("UID", untouched.UID), HaveField("DeletionTimestamp", BeNil()))))
	})

	It("a silent model server, or a hung nvidia-smi, clears backend-ready and nothing else", func() {
		Expect(f.peer(gpu2).Status.Backend.Summary).To(Equal("1x Fake GPU, llama3.2:latest"))
		Expect(f.peer(gpu2).Status.Backend.Address).To(Equal(f.Node(gpu2).IPv4.String()), "a router needs the Node's, not the pod's")
		Expect(f.node(servers[0]).Labels).To(HaveKeyWithValue(v1alpha1.LabelBackendReady, "false"), "it has no check")
		smi := func(verb string) { f.kubectl("exec", f.proberOn(gpu3).Name, "--", "/nvidia-smi", verb) }

		smi("wedge")
		Expect(f.modelServers[gpu2].Process.Signal(syscall.SIGSTOP)).To(Succeed())
		began := time.Now()
		DeferCleanup(func() {
			smi("mend")
			Expect(f.modelServers[gpu2].Process.Signal(syscall.SIGCONT)).To(Succeed())
			f.awaitBackend("true", gpuNodes...)
		})
		f.awaitBackend("false", gpu2, gpu3)
		measured("both cleared", time.Since(began))
		for name, check := range map[string]string{gpu2: "ollama", gpu3: "nvidia-smi"} {
			Expect(condition(f.peer(name), v1alpha1.ConditionBackendReady)).To(And(
				HaveField("Reason", BeEquivalentTo(v1alpha1.ReasonBackendDegraded)), HaveField("Message", ContainSubstring(check))))
		}
		f.launch(deploymentFile, "picky", gpu2).awaitRunning(Equal(gpu1))
	})

	It("an override holds a sound node out until it expires, and a cut one in until it is released", full, func() {
		f.inject(fault.OverlayCut(gpu2), gpu2, gpu3)
		f.awaitChange(gpu2, unreachableTaint)
		f.kubectl("patch", "pwp", gpu2, "--type=merge", "--patch", `{"spec":{"override":{"mode":"InService","reason":"testing"}}}`)
		Eventually(func() string { return describeNodeState(f.node(gpu2)) }).Should(Equal("Node ready=true state=SUSPECT"))
		must(f.plugin("release", gpu2))
		Eventually(func() string { return describeNodeState(f.node(gpu2)) }).Should(ContainSubstring(unreachableTaint))
		Expect(f.Heal(ctx)).To(Succeed())

		f.began = time.Now()
		hold := func(expires time.Time) {
			f.kubectl("patch", "pwp", gpu3, "--type=merge", "--patch",
				`{"spec":{"override":{"mode":"OutOfService","reason":"testing","expiresAt":"`+expires.Format(time.RFC3339)+`"}}}`)
		}
		hold(time.Now().Add(time.Hour))
		f.awaitChange(gpu3, v1alpha1.TaintHeld)
		f.expectAvoided(jobFile, gpu3, 0)
		Expect(f.changesTo(gpu3, "SUSPECT")).To(BeEmpty())
		hold(time.Now().Add(3 * time.Second))
	})
}
