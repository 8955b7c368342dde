package evaluation

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	maxDeferredEvents = 10000
	// eventInterval keeps a backlog from overflowing client-go's queue of 1,000 Events.
	eventInterval = 5 * time.Millisecond
	// budgetPollInterval is how often a deferred Event asks for the write budget.
	budgetPollInterval = time.Second
)

// DeferredRecorder holds Events back in overload mode, in which they would be half of the last writes.
type DeferredRecorder struct {
	recorder   events.EventRecorder
	tryAcquire func() bool
	queue      chan func()
}

func newDeferredRecorder(recorder events.EventRecorder, tryAcquire func() bool) *DeferredRecorder {
	return &DeferredRecorder{recorder: recorder, tryAcquire: tryAcquire, queue: make(chan func(), maxDeferredEvents)}
}

// Eventf does not block. Neither regarding nor related may be modified afterwards.
func (d *DeferredRecorder) Eventf(regarding, related runtime.Object, eventType, reason, action, note string, args ...any) {
	select {
	case d.queue <- func() { d.recorder.Eventf(regarding, related, eventType, reason, action, note, args...) }:
	default:
		ctrl.Log.Info("Dropping an Event, because too many wait for the write budget", "reason", reason, "limit", maxDeferredEvents)
	}
}

func (d *DeferredRecorder) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case record := <-d.queue:
			for !d.tryAcquire() && ctx.Err() == nil {
				time.Sleep(budgetPollInterval)
			}
			record()
			time.Sleep(eventInterval)
		}
	}
}
