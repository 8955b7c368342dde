package integration

import (
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/controllers/election"
	"github.com/peerwatch/peerwatch/test/local"
)

var _ = It("A standby replaces the leader of a failed node before its Lease expires, and that leader changes nothing when it resumes", func() {
	lease := &coordinationv1.Lease{Namespace: "peerwatch", Name: election.LeaseName}
	DeferCleanup(func() error { return api.Delete(ctx, lease) })
	getHolder := func() (*string, error) {
		err := api.Get(ctx, client.ObjectKeyFromObject(lease), lease)
		return lease.Spec.HolderIdentity, err
	}
	startManagerOn := func(node string) *local.Process {
		return startManager("--leader-election-namespace="+lease.Namespace, "--node-name="+node, "--leader-lease=1h")
	}
	leader := startManagerOn("a")
	Eventually(getHolder).Should(HaveValue(HaveSuffix("@a")))
	startManagerOn("b")
	join("a", "b", "c")
	past := record()

	Expect(leader.Signal(syscall.SIGSTOP)).To(Succeed())
	probers["a"].Kill()
	awaitLook(suspect, "a")
	Expect(getHolder()).To(HaveValue(HaveSuffix("@b")))

	Expect(leader.Signal(syscall.SIGCONT)).To(Succeed())
	Eventually(leader.Done()).Should(BeClosed())
	Expect(getHolder()).To(HaveValue(HaveSuffix("@b")))
	Expect(past.looks("a")).To(Equal([]string{ready, suspect}))
	past.expectUntouched("b", "c")
})
