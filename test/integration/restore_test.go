package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A datastore that is restored from a backup older than a prober's epoch", func() {
	It("is proven again by the running probers and the running manager, which still detects a dead node", func() {
		nodes := []string{"a", "b", "c"}
		// An API server that is starting refuses every request of a ServiceAccount, which the suite would take for a missing right.
		asAdministrator := "--kubeconfig=" + server.Kubeconfig
		manager := startManager(asAdministrator)
		for _, name := range nodes {
			startProber(name, asAdministrator)
		}
		awaitProven(nodes...)
		Expect(server.BackUpDatastore()).To(Succeed())
		for epoch := int64(2); epoch <= 3; epoch++ {
			probers["c"].Kill()
			startProber("c", asAdministrator)
			awaitPeer("c", HaveField("Status.AcceptedEpoch", epoch))
		}
		awaitProven(nodes...)

		Expect(server.RestoreDatastore()).To(Succeed())
		Eventually(manager.Log).Should(ContainSubstring("restored from a backup"))
		awaitPeer("c", HaveField("Status.AcceptedEpoch", int64(2)))
		awaitProven(nodes...)

		probers["b"].Kill()
		awaitLook(suspect, "b")
		Expect(manager.Done()).NotTo(BeClosed())
	})
})
