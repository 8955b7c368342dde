// Package election is the lock under client-go's leader election. It lets a standby take the Lease
// before it expires if the leader's node has failed, and keeps a deposed leader from writing.
package election

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
)

// LeaseName is the name of the leader's Lease.
const LeaseName = "peerwatch-manager"

const (
	// nodeSeparator precedes the Node's name in a holder's identity.
	nodeSeparator = "@"
	// pollInterval is how often a standby reads its evidence while the leader's renewal is overdue.
	pollInterval = 20 * time.Millisecond
)

var errDeposed = errors.New("another manager has taken the leader Lease")

// Standby is the evaluation that runs while another manager leads. Its methods must not block.
type Standby interface {
	// IsNodeFailing reports whether a quorum of the node's witnesses has lost it.
	IsNodeFailing(node string) bool
	// HandleLeaderRenewal is called each time that another manager renews the Lease.
	HandleLeaderRenewal()
}

// Lock is a resourcelock.Interface. Only the elector may call the methods of that interface.
type Lock struct {
	*resourcelock.LeaseLock
	options Options
	clock   clock.Clock
	standby Standby
	// changed has a value after observeLease.
	changed chan struct{}
	// lost is closed once this manager, as the leader, has read another holder.
	lost chan struct{}

	mu sync.Mutex
	// observed is the record that the watch delivered last, at observedAt. It is empty if there is no Lease.
	observed   resourcelock.LeaderElectionRecord
	observedAt time.Time
	// renewedAt is when this manager sent its last stored write of the Lease. It is zero for a standby.
	renewedAt time.Time
	deposed   bool
}

// NewLock takes a config that is not wrapped with the Lock's own Fence. Setup must follow.
func NewLock(config *rest.Config, options Options, clock clock.Clock) (*Lock, error) {
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	identity := hostname + "_" + string(uuid.NewUUID())
	if options.NodeName != "" {
		identity += nodeSeparator + options.NodeName
	}
	config = rest.CopyConfig(config)
	config.Timeout = max(options.RenewDeadline/2, time.Second) // one request that hangs must not cost the leadership
	client, err := coordinationclient.NewForConfig(config)
	return &Lock{
		LeaseLock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: options.Namespace, Name: LeaseName},
			Client:     client,
			LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
		},
		options: options, clock: clock, changed: make(chan struct{}, 1), lost: make(chan struct{}),
	}, err
}

// observeLease takes nil for a deleted Lease.
func (l *Lock) observeLease(lease *coordinationv1.Lease) {
	var record resourcelock.LeaderElectionRecord
	if lease != nil {
		record = *resourcelock.LeaseSpecToLeaderElectionRecord(&lease.Spec)
	}
	l.mu.Lock()
	renewed := !isSameRenewal(&record, &l.observed)
	if renewed {
		l.observed, l.observedAt = record, l.clock.Now()
	}
	l.mu.Unlock()
	if renewed && l.isHeldByAnother(&record) {
		l.standby.HandleLeaderRenewal()
	}
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func isSameRenewal(a, b *resourcelock.LeaderElectionRecord) bool {
	return a.HolderIdentity == b.HolderIdentity && a.RenewTime.Equal(&b.RenewTime)
}

func (l *Lock) isHeldByAnother(record *resourcelock.LeaderElectionRecord) bool {
	return record.HolderIdentity != "" && record.HolderIdentity != l.Identity()
}

// Get blocks on a standby until the Lease may be taken, so that no retry period of the elector delays a
// takeover. It then returns the record with no holder, and the elector's update is guarded by its resourceVersion.
func (l *Lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	if l.hasLed() {
		return l.getAsLeader(ctx)
	}
	abandoned, err := l.waitUntilAvailable(ctx)
	if err != nil {
		return nil, nil, err
	}
	record, raw, err := l.LeaseLock.Get(ctx)
	if err != nil || !l.isHeldByAnother(record) || !isSameRenewal(record, &abandoned) {
		return record, raw, err
	}
	ctrl.Log.Info("Taking the Lease from a leader that has stopped renewing it", "leader", record.HolderIdentity)
	record.HolderIdentity = ""
	return record, []byte("available"), nil // the elector adopts a record only if its bytes have changed
}

// getAsLeader fails for good once another manager has held the Lease, because this one's evaluator has missed that manager's decisions.
func (l *Lock) getAsLeader(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.LeaseLock.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	return record, raw, l.checkHolder(record.HolderIdentity)
}

// checkHolder takes the holder that a read of the datastore has just returned to a leader.
func (l *Lock) checkHolder(holder string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.deposed && holder != l.Identity() {
		l.deposed = true
		close(l.lost)
	}
	if l.deposed {
		return errDeposed
	}
	return nil
}

func (l *Lock) hasLed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.renewedAt.IsZero()
}

// waitUntilAvailable returns the record that may be replaced.
func (l *Lock) waitUntilAvailable(ctx context.Context) (resourcelock.LeaderElectionRecord, error) {
	for {
		l.mu.Lock()
		record, age := l.observed, l.clock.Since(l.observedAt)
		l.mu.Unlock()
		if l.isAvailable(&record, age) {
			return record, nil
		}
		select {
		case <-ctx.Done():
			return record, ctx.Err()
		case <-l.changed:
		case <-l.clock.After(max(l.options.getOverdueAge()-age, pollInterval)):
		}
	}
}

// isAvailable takes the age of the record on this machine's clock. A standby on a failing
// node waits for the expiry, or two such managers could take the Lease from each other.
func (l *Lock) isAvailable(record *resourcelock.LeaderElectionRecord, age time.Duration) bool {
	if !l.isHeldByAnother(record) || age >= time.Duration(record.LeaseDurationSeconds)*time.Second {
		return true
	}
	_, leaderNode, known := strings.Cut(record.HolderIdentity, nodeSeparator)
	return known && age >= l.options.getOverdueAge() && l.standby.IsNodeFailing(leaderNode) && !l.standby.IsNodeFailing(l.options.NodeName)
}

// Create stores the first Lease.
func (l *Lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.writeLease(ctx, record, l.LeaseLock.Create)
}

// Update takes, renews or releases the Lease.
func (l *Lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.writeLease(ctx, record, l.LeaseLock.Update)
}

func (l *Lock) writeLease(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	l.mu.Lock()
	deposed, sentAt := l.deposed, l.clock.Now()
	l.mu.Unlock()
	if deposed {
		return errDeposed
	}
	if err := write(ctx, record); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewedAt = sentAt
	l.deposed = l.deposed || record.HolderIdentity != l.Identity()
	return nil
}
