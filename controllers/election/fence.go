package election

import (
	"context"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Fence is a transport.WrapperFunc. It refuses every write unless this manager holds the Lease. A leader that
// was paused or cut off takes seconds to find that it was deposed, and would act on its stale caches meanwhile.
func (l *Lock) Fence(next http.RoundTripper) http.RoundTripper { return fencedTransport{next, l} }

// checkLeadership reads the Lease only while the last renewal is overdue, because no standby takes it before that.
func (l *Lock) checkLeadership(ctx context.Context) error {
	l.mu.Lock()
	now, renewedAt, deposed := l.clock.Now(), l.renewedAt, l.deposed
	l.mu.Unlock()
	// The monotonic clock stops while a machine is suspended, so the wall clock counts too.
	age := max(now.Sub(renewedAt), now.Round(0).Sub(renewedAt.Round(0)))
	switch {
	case deposed:
		return errDeposed
	case age >= l.options.LeaseDuration:
		return fmt.Errorf("this manager has not renewed the leader Lease in the last %s", l.options.LeaseDuration)
	case age < l.options.getOverdueAge():
		return nil
	}
	lease, err := l.Client.Leases(l.options.Namespace).Get(ctx, LeaseName, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the leader Lease, whose renewal is overdue: %w", err)
	}
	return l.checkHolder(ptr.Deref(lease.Spec.HolderIdentity, ""))
}

type fencedTransport struct {
	next http.RoundTripper
	lock *Lock
}

func (t fencedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return t.next.RoundTrip(request)
	}
	if err := t.lock.checkLeadership(request.Context()); err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fmt.Errorf("the write was not sent: %w", err)
	}
	return t.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (t fencedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
