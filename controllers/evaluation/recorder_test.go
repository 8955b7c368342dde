package evaluation

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
)

func TestEventsWaitForTheWriteBudgetAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, sink := NewWithT(t), events.NewFakeRecorder(2)
		var hasBudget atomic.Bool
		recorder := newDeferredRecorder(sink, hasBudget.Load)
		go recorder.run(t.Context())
		notes := []string{"first", "second"}
		for _, note := range notes {
			recorder.Eventf(&corev1.Node{}, nil, corev1.EventTypeNormal, "Reason", "Action", "%s", note)
		}
		time.Sleep(time.Minute) // in virtual time
		g.Expect(sink.Events).To(BeEmpty())
		hasBudget.Store(true)
		time.Sleep(2 * budgetPollInterval)
		for _, note := range notes {
			g.Expect(sink.Events).To(Receive(HaveSuffix(note)))
		}
	})
}
