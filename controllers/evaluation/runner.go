// Package evaluation runs the evaluator inside the manager. One goroutine owns it. The watches and the
// finished writes send that goroutine their events, and the other controllers read the View that it publishes.
package evaluation

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/evaluation/adapter"
	"github.com/peerwatch/peerwatch/controllers/watches"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/evaluator/flowcontrol"
	"github.com/peerwatch/peerwatch/internal/evaluator/timing"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// +kubebuilder:rbac:groups=peerwatch.io,resources=peers,verbs=get;list;watch
// +kubebuilder:rbac:groups=peerwatch.io,resources=peerobservations,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=peerwatch.io,resources=peers/status;peerobservations/status,verbs=update
// +kubebuilder:rbac:groups=peerwatch.io,resources=verificationrounds,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=nodes;pods,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// inboxSize bounds how many events are handled between two calls of Ready.
const inboxSize = 256

// Options configure a Runner.
type Options struct {
	evaluator.Config
	NodeChecks adapter.NodeChecks
	// ProberNamespace is empty if the probers are not pods.
	ProberNamespace string
	// GetAPITime reads the API server's clock.
	GetAPITime func() time.Time
}

// Runner writes only on the leader. Its methods are safe for concurrent use, and do not block.
type Runner struct {
	options Options
	client  client.Client
	live    client.Reader
	cache   cache.Cache
	// proberPods is nil if the probers are not pods.
	proberPods cache.Cache
	monitor    *watches.Monitor

	budget *flowcontrol.Budget
	events *DeferredRecorder
	// view is nil until the leader has evaluated everything that was stored. A standby sets standbyView in its place.
	view, standbyView atomic.Pointer[evaluator.View]
	elected           <-chan struct{}
	leaderRenewals    chan struct{}
}

// Setup adds a Runner to the manager.
func Setup(mgr manager.Manager, monitor *watches.Monitor, options Options) (*Runner, error) {
	r := &Runner{
		options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), cache: mgr.GetCache(), monitor: monitor,
		budget: flowcontrol.NewBudget(), elected: mgr.Elected(), leaderRenewals: make(chan struct{}, 1),
	}
	r.events = newDeferredRecorder(mgr.GetEventRecorder("peerwatch"), r.TryAcquireWrite)
	// A manager whose cluster lacks this CRD must fail before it takes the Lease from one that works.
	if _, err := r.cache.GetInformer(context.Background(), &v1alpha1.VerificationRound{}); err != nil {
		return nil, fmt.Errorf("watching verificationrounds.peerwatch.io, whose CRD must be installed: %w", err)
	}
	if options.ProberNamespace != "" {
		var err error
		if r.proberPods, err = newProberPodCache(mgr, monitor, options.ProberNamespace); err != nil {
			return nil, err
		}
	}
	return r, mgr.Add(r)
}

// GetEvidence returns the evidence against a node, which is zero unless it is demoted.
func (r *Runner) GetEvidence(node string) evaluator.Evidence {
	if view := r.view.Load(); view != nil {
		return view.GetEvidence(time.Now(), membership.Name(node))
	}
	return evaluator.Evidence{}
}

// GetObservedTime reads a clock that is paused while the API server cannot be observed.
func (r *Runner) GetObservedTime() time.Time {
	if view := r.view.Load(); view != nil {
		return view.GetObservedTime(time.Now())
	}
	return time.Now()
}

// TryAcquireWrite reports whether a write that only people read may be made now.
func (r *Runner) TryAcquireWrite() bool { return r.budget.TryAcquireInOverload(time.Now()) }

// Recorder returns a recorder whose Events wait for TryAcquireWrite.
func (r *Runner) Recorder() *DeferredRecorder { return r.events }

// Start evaluates until ctx ends. After a datastore restore it starts again from the stored objects, as a new leader would.
func (r *Runner) Start(ctx context.Context) error {
	go r.events.run(ctx)
	for {
		err := r.runTerm(ctx)
		r.view.Store(nil)
		r.standbyView.Store(nil)
		if ctx.Err() != nil {
			return nil
		}
		if errors.Is(err, errDiverged) {
			continue
		}
		if !errors.Is(err, errDatastoreRestored) {
			return err
		}
		ctrl.Log.Info("Evaluating again from the stored objects", "because", err)
		_ = wait.PollUntilContextCancel(ctx, timing.ContactInterval, false, func(context.Context) (bool, error) { return r.monitor.AreConnected(), nil })
	}
}

// message runs on the evaluation goroutine, which passes the time at which it does.
type message func(now time.Time)

// term is the lifetime of one evaluator. Only the goroutine of runTerm uses adapter and the fields after it.
type term struct {
	*Runner
	ctx    context.Context
	cancel context.CancelCauseFunc
	inbox  chan message

	adapter         *adapter.Adapter
	synced, leading bool
	startedAt       time.Time
	syncDuration    time.Duration
	flow            evaluator.FlowState
}

func (t *term) send(m message) {
	select {
	case t.inbox <- m:
	case <-t.ctx.Done():
	}
}

func (r *Runner) runTerm(ctx context.Context) error {
	t := &term{Runner: r, inbox: make(chan message, inboxSize), leading: r.isElected(), startedAt: time.Now()}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	defer t.cancel(nil)
	t.adapter = adapter.New(t.startedAt,
		adapter.Options{Config: r.options.Config, NodeChecks: r.options.NodeChecks, ProbersArePods: r.proberPods != nil, Standby: !t.leading},
		evaluator.Dependencies{Verify: wire.Ed25519, Rand: wire.NewRand(), Budget: r.budget})
	go t.checkContact()
	go func() {
		if err := t.subscribe(); err != nil {
			t.cancel(err)
			return
		}
		t.send(func(now time.Time) {
			t.synced = true
			t.syncDuration = now.Sub(t.startedAt)
		})
	}()

	var deadline <-chan time.Time
	elected := r.elected
	if t.leading {
		elected = nil
	}
	for {
		select {
		case <-t.ctx.Done():
			return context.Cause(t.ctx)
		case <-elected:
			elected = nil
			t.handleInbox()
			t.startLeading()
		case <-r.leaderRenewals:
			t.endIfDiverged()
		case handle := <-t.inbox:
			handle(time.Now())
		case <-deadline:
		}
		t.handleInbox() // an acknowledgement that has already arrived must be handled before a timer that waits for it
		if t.synced && t.ctx.Err() == nil {
			deadline = time.After(time.Until(t.processReady()))
		}
	}
}

func (t *term) handleInbox() {
	for range len(t.inbox) {
		(<-t.inbox)(time.Now())
	}
}

// processReady publishes the View before it starts the writes, so that a controller that sees a new status finds its evidence.
func (t *term) processReady() (deadline time.Time) {
	now := time.Now()
	ready := t.adapter.Ready(now, t.options.GetAPITime())
	if !t.leading {
		t.standbyView.Store(&ready.View)
		return ready.Deadline
	}
	t.view.Store(&ready.View)
	t.recordMetrics(&ready, now)
	for _, write := range ready.Writes {
		go func() {
			outcome := t.performWrite(write)
			t.send(func(now time.Time) { t.adapter.Advance(now, write, outcome) })
		}()
	}
	return ready.Deadline
}
