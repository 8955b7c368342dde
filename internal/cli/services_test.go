package cli_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/test/local"
)

func TestWithdrawnPodsAreShownAndCanBeRestoredWithoutAController(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	r.WaitForNodeState("n2", local.Ready)
	r.Stop()
	r.Lease("crashed", 1)
	pod := &corev1.Pod{Namespace: clitest.Namespace, Name: "web", Spec: corev1.PodSpec{NodeName: "n2", Containers: []corev1.Container{{Name: "web", Image: "web"}}}}
	r.Create(pod)
	r.Expect(readiness.Withdraw(r.Ctx, r.Client, pod, readiness.Cause{Reason: v1alpha1.ReasonWithdrawn})).To(Succeed())
	r.Expect(r.Client.Status().Patch(r.Ctx, &v1alpha1.Peer{Name: "n2"}, client.RawPatch(types.MergePatchType, []byte(`{"status":{"serviceFailover":{
		"withdrawn":["default/web"],"kept":[{"pod":"default/db","reason":"LastEndpoint"},{"pod":"default/x","reason":"\u001b[2JLater"}]}}}`)))).To(Succeed())

	r.Expect(r.Run("why", "n2").Prose()).To(And(
		ContainSubstring("Withdrawn from their Services: default/web."),
		ContainSubstring("Kept (LastEndpoint), because one of its Services has no ready endpoint on a working node: default/db."),
		ContainSubstring("Later): default/x."), Not(ContainSubstring("\x1b"))))
	doctorFixture{r}.has("services", "with no controller to restore them: default/web.", "kubectl peers cleanup --pods-only")

	r.Expect(r.Run("cleanup", "--pods-only", "--dry-run").Out).To(Equal("pod/web in default restored (dry run)\n"))
	r.Expect(r.Run("cleanup", "--pods-only")).To(Equal(clitest.Result{Out: "pod/web in default restored\n"}))
	r.Expect(r.Client.Get(r.Ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
	r.Expect(pod).NotTo(Satisfy(readiness.IsWithdrawn))
	r.Expect(r.GetNodeState(r.Ctx, "n2")).To(Satisfy(local.Ready))
	r.Expect(r.Run("cleanup", "--pods-only").Out).To(Equal("No pod is withdrawn.\n"))
}
