package nodes

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/test/apiserver"
)

type fakeEvaluator struct{ writeBudget int }

func (*fakeEvaluator) GetEvidence(string) evaluator.Evidence { return evaluator.Evidence{} }

func (f *fakeEvaluator) TryAcquireWrite() bool {
	f.writeBudget--
	return f.writeBudget >= 0
}

func TestReconcile(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	server, err := apiserver.Start()
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(server.Stop()).To(Succeed()) }()
	api, budget, recorder := server.Client, &fakeEvaluator{}, events.NewFakeRecorder(4)
	r := &reconciler{client: api, live: api, events: recorder, evaluator: budget}

	foreignTaint := corev1.Taint{Key: "example.com/other", Effect: corev1.TaintEffectNoSchedule}
	node := &corev1.Node{Name: "a", Spec: corev1.NodeSpec{Taints: []corev1.Taint{foreignTaint}}}
	peer := &v1alpha1.Peer{Name: "a", Spec: v1alpha1.PeerSpec{NodeName: "a", Endpoint: "127.0.0.1:7947", EndpointEpoch: 1, PublicKey: make([]byte, 32), Announcement: []byte{1}}}
	g.Expect(api.Create(ctx, node)).To(Succeed())
	g.Expect(api.Create(ctx, peer)).To(Succeed())
	setReason := func(reason v1alpha1.Reason) {
		peer.Status = v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: string(reason), Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: string(reason), LastTransitionTime: metav1.Now()},
		}}
		g.Expect(api.Status().Update(ctx, peer)).To(Succeed())
	}
	reconcile := func(writeBudget int) (nodestate.State, ctrl.Result) {
		budget.writeBudget = writeBudget
		result, err := r.Reconcile(ctx, ctrl.Request{Name: "a"})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(api.Get(ctx, client.ObjectKeyFromObject(node), node)).To(Succeed())
		g.Expect(node.Spec.Taints).To(ContainElement(foreignTaint))
		return nodestate.GetCurrent(node), result
	}

	setReason(v1alpha1.ReasonUnreachable)
	state, result := reconcile(0)
	g.Expect(state).To(And(HaveField("Taint.Key", v1alpha1.TaintUnreachable), HaveField("Condition", BeNil())), "only the condition waits for the budget")
	g.Expect(result.RequeueAfter).To(Equal(budgetRetryInterval))
	g.Expect(recorder.Events).To(Receive(ContainSubstring("PeerTainted")))

	g.Expect(reconcile(1)).To(HaveField("Condition.Status", corev1.ConditionFalse))
	g.Expect(reconcile(1)).To(HaveField("Taint", Not(BeNil())))
	g.Expect(budget.writeBudget).To(Equal(1), "an unchanged Node costs nothing")
	g.Expect(recorder.Events).To(BeEmpty())

	setReason(v1alpha1.ReasonProberDown)
	g.Expect(reconcile(1)).To(HaveField("Taint", BeNil()))
	g.Expect(recorder.Events).To(Receive(ContainSubstring("PeerUntainted")))

	r.observeOnly = true
	g.Expect(reconcile(1)).To(Satisfy(nodestate.State.IsEmpty))
}
