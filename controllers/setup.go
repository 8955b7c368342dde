// Package controllers joins the manager's parts, each of which has one job.
package controllers

import (
	"errors"
	"maps"

	"github.com/spf13/pflag"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/brake"
	"github.com/peerwatch/peerwatch/controllers/election"
	"github.com/peerwatch/peerwatch/controllers/evaluation"
	"github.com/peerwatch/peerwatch/controllers/evaluation/adapter"
	"github.com/peerwatch/peerwatch/controllers/eviction"
	"github.com/peerwatch/peerwatch/controllers/nodes"
	"github.com/peerwatch/peerwatch/controllers/peers"
	"github.com/peerwatch/peerwatch/controllers/servicefailover"
	"github.com/peerwatch/peerwatch/controllers/watches"
	"github.com/peerwatch/peerwatch/internal/apiconfig"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/settings"
)

// Options are the settings of all the controllers.
type Options struct {
	election          election.Options
	evaluator         evaluator.Config
	proberIntervals   settings.ProberIntervals
	nodeChecks        adapter.NodeChecks
	eviction          eviction.Options
	serviceFailover   servicefailover.Options
	brake             brake.Options
	proberNamespace   string
	proberHostNetwork bool
	observeOnly       bool
}

// BindFlags adds the controllers' flags, and sets their defaults.
func (o *Options) BindFlags(fs *pflag.FlagSet) {
	o.election.BindFlags(fs)
	o.evaluator = evaluator.DefaultConfig()
	settings.BindEvaluator(fs, &o.evaluator)
	o.proberIntervals.Bind(fs)
	o.nodeChecks.BindFlags(fs)
	o.eviction.BindFlags(fs)
	o.brake.BindFlags(fs)
	fs.BoolVar(&o.serviceFailover.Enabled, "service-failover-enabled", true, "take the pods of a failed node out of their Services; when false, pods that were withdrawn earlier are restored")
	fs.BoolVar(&o.proberHostNetwork, "prober-host-network", false, "the probers use the host network, so a node that still reports is tainted at most")
	fs.StringVar(&o.proberNamespace, "prober-namespace", "", "namespace of the prober pods; empty if the probers are not pods")
	fs.BoolVar(&o.observeOnly, "observe-only", false, "write status and Events, change no Node or pod, and remove earlier marks")
}

// Validate names every flag that makes no sense.
func (o *Options) Validate() error {
	return errors.Join(o.election.Validate(), settings.CheckEvaluator(o.evaluator), o.proberIntervals.Check(o.evaluator), o.nodeChecks.Validate(), o.eviction.Validate(), o.brake.Validate())
}

// NewManager returns a manager with every controller. It sets the Scheme, the Cache and the leader election of managerOptions.
func NewManager(config *rest.Config, managerOptions ctrl.Options, o Options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		admissionv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme, discoveryv1.AddToScheme, policyv1.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	monitor, apiClock := watches.NewMonitor(clock.RealClock{}), &apiconfig.Clock{}
	var lock *election.Lock
	config = rest.CopyConfig(config)
	if o.election.Namespace != "" {
		var err error
		if lock, err = election.NewLock(config, o.election, clock.RealClock{}); err != nil {
			return nil, err
		}
		lock.Configure(&managerOptions)
		config.WrapTransport = transport.Wrappers(lock.Fence, config.WrapTransport) // innermost, so that it also checks a write that is sent again
	}
	config.Wrap(apiClock.Read)
	managerOptions.Scheme = scheme
	// The cache keeps in memory only what the controllers read.
	managerOptions.Cache = cache.Options{
		NewInformer:      monitor.NewInformer,
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Pod{}:           {Label: eviction.PodSelector()},
			&corev1.Node{}:          {Transform: trimNode},
			&coordinationv1.Lease{}: {Namespaces: map[string]cache.Config{corev1.NamespaceNodeLease: {}}},
		},
	}
	maps.Copy(managerOptions.Cache.ByObject, servicefailover.GetCacheOptions())
	mgr, err := ctrl.NewManager(config, managerOptions)
	if err != nil {
		return nil, err
	}
	runner, err := evaluation.Setup(mgr, monitor, evaluation.Options{
		Config: o.evaluator, NodeChecks: o.nodeChecks, ProberNamespace: o.proberNamespace, GetAPITime: apiClock.Now,
	})
	if err == nil && lock != nil {
		err = lock.Setup(mgr, monitor, runner)
	}
	if err != nil {
		return nil, err
	}
	return mgr, addActionControllers(mgr, runner, o)
}

// trimNode is safe because Nodes are only ever patched.
func trimNode(object any) (any, error) {
	if node, ok := object.(*corev1.Node); ok {
		node.ManagedFields, node.Annotations = nil, nil
		node.Status = corev1.NodeStatus{Conditions: node.Status.Conditions, Allocatable: node.Status.Allocatable}
	}
	return object, nil
}

func addActionControllers(mgr ctrl.Manager, runner *evaluation.Runner, o Options) error {
	actionBrake, err := brake.Setup(mgr, o.brake, runner.GetObservedTime)
	if err != nil {
		return err
	}
	o.serviceFailover.ObserveOnly = o.observeOnly
	o.serviceFailover.HostNetworkProbes = o.proberHostNetwork
	withdrawals, err := servicefailover.Setup(mgr, o.serviceFailover, runner, actionBrake, clock.RealClock{})
	if err != nil {
		return err
	}
	o.eviction.ObserveOnly = o.observeOnly
	o.eviction.HostNetworkProbes = o.proberHostNetwork
	return errors.Join(
		peers.Setup(mgr),
		nodes.Setup(mgr, runner, runner.Recorder(), o.observeOnly),
		eviction.Setup(mgr, o.eviction, runner, actionBrake, withdrawals),
	)
}
