package election

import (
	"context"
	"errors"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/peerwatch/peerwatch/controllers/watches"
)

// Configure makes a manager use the Lock.
func (l *Lock) Configure(options *ctrl.Options) {
	options.LeaderElection, options.LeaderElectionReleaseOnCancel = true, true
	options.LeaderElectionID, options.LeaderElectionResourceLockInterface = LeaseName, l
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = &l.options.LeaseDuration, &l.options.RenewDeadline, &l.options.RetryPeriod
}

// Setup has the manager watch the Lease from before the election starts.
func (l *Lock) Setup(mgr ctrl.Manager, monitor *watches.Monitor, standby Standby) error {
	l.standby = standby
	l.LockConfig.EventRecorder = eventRecorder{mgr.GetEventRecorder("peerwatch")}
	leases, err := monitor.AddCache(mgr, &coordinationv1.Lease{}, cache.Options{
		DefaultNamespaces:    map[string]cache.Config{l.options.Namespace: {}},
		DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", LeaseName),
	})
	if err != nil {
		return err
	}
	_, err = watches.AddHandler(context.Background(), leases, &coordinationv1.Lease{}, watches.Handler[*coordinationv1.Lease]{
		OnChange: func(_, lease *coordinationv1.Lease, _ bool) { l.observeLease(lease) },
		OnDelete: func(*coordinationv1.Lease) { l.observeLease(nil) },
	})
	return errors.Join(err, mgr.Add(manager.RunnableFunc(l.waitUntilDeposed)))
}

// waitUntilDeposed stops the manager without waiting for the renew deadline, so that it is soon a standby again.
func (l *Lock) waitUntilDeposed(ctx context.Context) error {
	select {
	case <-l.lost:
		return errDeposed
	case <-ctx.Done():
		return nil
	}
}

// eventRecorder adapts the events.k8s.io recorder to the interface of resourcelock.
type eventRecorder struct{ recorder events.EventRecorder }

func (r eventRecorder) Eventf(lease runtime.Object, eventType, reason, format string, args ...any) {
	r.recorder.Eventf(lease, nil, eventType, reason, "Elect", format, args...)
}
