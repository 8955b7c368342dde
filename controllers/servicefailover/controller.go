package servicefailover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/brake"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/readiness"
	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

const (
	// recheckInterval is how often the evaluator and the brake are read while either blocks a withdrawal.
	recheckInterval = 100 * time.Millisecond
	// resyncInterval is how often a failing node's pods are listed again, because pods are not watched.
	resyncInterval = 10 * time.Second
	// listTimeout bounds a list of one node's pods.
	listTimeout = 15 * time.Second
	// maxConcurrentPatches is for one node.
	maxConcurrentPatches = 16

	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
)

// Controller reconciles one node at a time: all its pods are decided from one list.
type Controller struct {
	options Options
	// client reads from the cache, and live from the API server.
	client     client.Client
	live       client.Reader
	recorder   events.EventRecorder
	evaluator  Evaluator
	brake      Brake
	clock      clock.PassiveClock
	extensions extensionCache

	// drainMu serializes the evaluations during a drain. Each counts the Ready pods of the other nodes,
	// so concurrent ones would all restore a pod for the same budget, and then all withdraw it again.
	drainMu sync.Mutex

	mu    sync.Mutex
	nodes map[string]*nodeRecord
	// suspended holds the pods that RetryEviction has restored for a moment.
	suspended sets.Set[types.UID]
	// budgetRetryAt is when RetryEviction may next restore pods for a budget, after an attempt that failed.
	budgetRetryAt map[types.UID]time.Time
	budgetBackoff workqueue.TypedRateLimiter[types.UID]
}

// Reconcile takes the name of a Node.
func (c *Controller) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	peer := c.getPeer(ctx, req.Name)
	node := c.options.DescribeNode(c.clock.Now(), peer, c.getNode(ctx, req.Name), c.evaluator.GetEvidence(req.Name), c.brake.GetState())
	if c.beginEvaluation(req.Name, node) {
		err := c.reconcilePods(ctx, req.Name, peer, node)
		c.endEvaluation(req.Name, node, err)
		if apierrors.IsConflict(err) { // a kubelet wrote the pod's status meanwhile
			return ctrl.Result{RequeueAfter: recheckInterval / 10}, nil
		} else if err != nil {
			return ctrl.Result{}, err
		}
	}
	switch {
	case !node.Failing:
		return ctrl.Result{}, nil
	case !node.EvidenceCurrent || node.BrakeEngaged:
		return ctrl.Result{RequeueAfter: recheckInterval}, nil
	}
	return ctrl.Result{RequeueAfter: resyncInterval}, nil
}

// getPeer returns the cached Peer, which must not be modified, or nil.
func (c *Controller) getPeer(ctx context.Context, name string) *v1alpha1.Peer {
	peer := &v1alpha1.Peer{}
	if c.client.Get(ctx, client.ObjectKey{Name: name}, peer, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return peer
}

// getNode returns the cached Node, which must not be modified, or an empty one.
func (c *Controller) getNode(ctx context.Context, name string) *corev1.Node {
	node := &corev1.Node{}
	_ = c.client.Get(ctx, client.ObjectKey{Name: name}, node, client.UnsafeDisableDeepCopy) // a missing Node has no labels or conditions
	return node
}

// isFailing stays true while the node recovers, so that its pods return with the removal of its taint.
func isFailing(peer *v1alpha1.Peer) bool {
	return peer != nil && peer.Spec.External == nil && peer.Status.Permits(v1alpha1.ActionKeepWithdrawn)
}

// canServe is also true for a recovering node, whose ready endpoints already answer.
func canServe(peer *v1alpha1.Peer) bool {
	return !isFailing(peer) || peer.Status.GetReason() == v1alpha1.ReasonRecovering
}

// DescribeNode returns what the withdrawal rules need to know about a node. It does no I/O, and takes a nil peer for one that is deleted.
func (o Options) DescribeNode(now time.Time, peer *v1alpha1.Peer, node *corev1.Node, evidence evaluator.Evidence, brakeState brake.State) withdrawal.Node {
	if !o.Enabled || !isFailing(peer) {
		return withdrawal.Node{}
	}
	_, runsAPIServer := node.Labels[controlPlaneLabel]
	override := peer.Spec.Override
	return withdrawal.Node{
		Failing:           true,
		EvidenceCurrent:   brakeState.Synced && peer.Status.Permits(v1alpha1.ActionWithdraw) && evidence.Current,
		Reporting:         convert.IsReporting(peer),
		RunsAPIServer:     runsAPIServer,
		HeldInService:     override.InForce(now) && override.Mode == v1alpha1.InService,
		BrakeEngaged:      brakeState.Engaged,
		ObserveOnly:       o.ObserveOnly,
		HostNetworkProbes: o.HostNetworkProbes,
	}
}

// outcome is what became of one pod.
type outcome struct {
	pod         *corev1.Pod
	action      action
	keptBecause v1alpha1.Reason
	err         error
}

func (c *Controller) reconcilePods(ctx context.Context, name string, peer *v1alpha1.Peer, node withdrawal.Node) (err error) {
	var memberships map[types.UID]membership
	if node.Failing {
		if memberships, err = c.getMemberships(ctx, name, node); err != nil {
			return err
		}
	}
	isolatedNodes := c.getIsolatedNodes(ctx)
	mayBeDraining := isolatedNodes.all.Has(name) && len(isolatedNodes.cordoned) > 0
	if mayBeDraining {
		c.drainMu.Lock()
		defer c.drainMu.Unlock()
	}
	listCtx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var pods corev1.PodList
	if err := c.live.List(listCtx, &pods, client.MatchingFields{"spec.nodeName": name}); err != nil {
		return err
	}
	var neededByDrain sets.Set[types.UID]
	if mayBeDraining {
		if neededByDrain, err = c.selectPodsNeededByDrain(listCtx, isolatedNodes, pods.Items); err != nil {
			return err
		}
	}
	outcomes := make([]outcome, len(pods.Items))
	var patches errgroup.Group
	patches.SetLimit(maxConcurrentPatches)
	for i := range pods.Items {
		patches.Go(func() error {
			pod := &pods.Items[i]
			outcomes[i] = c.reconcilePod(ctx, pod, memberships[pod.UID], neededByDrain.Has(pod.UID), peer, node)
			return nil // one pod's failure must not keep the others in their Services
		})
	}
	_ = patches.Wait()
	for _, o := range outcomes {
		if client.IgnoreNotFound(o.err) != nil {
			err = errors.Join(err, fmt.Errorf("pod %s: %w", client.ObjectKeyFromObject(o.pod), o.err))
		}
	}
	return errors.Join(err, c.report(ctx, name, slices.DeleteFunc(outcomes, func(o outcome) bool { return apierrors.IsNotFound(o.err) })))
}

func (c *Controller) reconcilePod(ctx context.Context, pod *corev1.Pod, m membership, neededByDrain bool, peer *v1alpha1.Peer, node withdrawal.Node) outcome {
	result := outcome{pod: pod}
	withdrawn := readiness.IsWithdrawn(pod)
	readyEndpoint := readiness.IsReady(pod) && pod.DeletionTimestamp == nil
	if !withdrawn && !readyEndpoint || pod.Labels["app.kubernetes.io/name"] == "peerwatch" && !withdrawn || c.isSuspended(pod) {
		return result
	}
	var withdraw bool
	withdraw, result.keptBecause = withdrawal.Decide(node, withdrawal.Pod{
		// A pod that its kubelet has made Ready again needs the evidence for a new withdrawal.
		Withdrawn:     withdrawn && !readyEndpoint,
		HostNetwork:   pod.Spec.HostNetwork,
		OptedOut:      pod.Labels[v1alpha1.LabelServiceFailover] == "false",
		NeededByDrain: neededByDrain,
		Services:      m.services,
	})
	switch {
	case withdraw && readyEndpoint:
		result.err = readiness.Withdraw(ctx, c.client, pod, c.getCause(peer, m))
		if !withdrawn {
			result.action = actionWithdrawn
		}
	// The admission policy refuses the kubelet's whole status once the containers are ready again,
	// so a pod that is not ready by itself is released. It is withdrawn anew when it becomes an endpoint.
	case withdraw && node.Reporting && pod.DeletionTimestamp == nil && !readiness.WouldBeReady(pod):
		result.action, result.err = actionRestored, readiness.Release(ctx, c.client, pod)
	case withdraw || !withdrawn:
	case isStatusStillValid(pod, peer) && nodestate.IsKubeletReady(c.getNode(ctx, peer.Name)):
		result.action, result.err = actionRestored, readiness.Restore(ctx, c.client, pod, c.clock.Now())
	default:
		result.action, result.err = actionRestored, readiness.Release(ctx, c.client, pod)
	}
	return result
}

func (c *Controller) getCause(peer *v1alpha1.Peer, m membership) readiness.Cause {
	cause := readiness.Cause{Reason: v1alpha1.ReasonWithdrawn, Message: formatConditionMessage(peer), Since: c.clock.Now()}
	if m.admitsManager {
		cause.Reason = v1alpha1.ReasonWithdrawnUntilKubeletReports
	}
	return cause
}

// formatConditionMessage identifies one run of the node's prober, which no reboot survives.
func formatConditionMessage(peer *v1alpha1.Peer) string {
	return fmt.Sprintf("The other nodes cannot reach its node (Peer %s, epoch %d).", peer.UID, peer.Status.AcceptedEpoch)
}

// isStatusStillValid reports whether the node is up and cannot have restarted since the withdrawal. After
// a restart the stored status may still hold the old addresses and the old readiness of the containers.
func isStatusStillValid(pod *corev1.Pod, peer *v1alpha1.Peer) bool {
	if peer == nil {
		return false
	}
	up := peer.Status.Proven || isIsolated(peer)
	return up && peer.Spec.EndpointEpoch == peer.Status.AcceptedEpoch &&
		readiness.FindCondition(pod, v1alpha1.PodConditionReachable).Message == formatConditionMessage(peer)
}
