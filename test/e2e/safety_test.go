//go:build linux && e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
)

const node1, node2, node3, node4 = "node-1", "node-2", "node-3", "node-4"

var fourNodes = []string{node1, node2, node3, node4}

// The managers run on node1, so that a fault on another node is the only fault.
var _ = Describe("Workload safety on four nodes", Ordered, ContinueOnFailure, func() {
	l := &lab{}
	BeforeAll(func() {
		l.startPackaged(fourNodes...)
		l.install("--values", inCheckout("test/e2e/testdata/safety.yaml"), "--set", "manager.extraArgs={--dead-hold="+shortHold.String()+"}")
	})

	Context("with a short dead hold", func() {
		l.guard()
		defineProberFaultSpecs(l)
		defineFirewallSpecs(l)
		defineFailoverSpecs(l)
		defineRecipeSpecs(l)
		defineExternalPeerSpecs(l)
		// This is last, because the watches of kubelets and kube-proxy miss events after resourceVersions go back.
		defineRestoreSpec(l)
	})
})
