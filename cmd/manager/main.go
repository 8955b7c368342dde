// Command manager evaluates the probers' reports and acts on them. `manager cleanup` removes its labels, taints and withdrawals.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers"
	"github.com/peerwatch/peerwatch/internal/apiconfig"
	"github.com/peerwatch/peerwatch/internal/version"
)

func main() {
	var o options
	o.bind(pflag.CommandLine)
	pflag.Parse()
	if o.version {
		fmt.Println(version.Version)
		return
	}
	command, err := run, o.controllers.Validate()
	if slices.Equal(pflag.Args(), []string{"cleanup"}) {
		command = cleanup
	} else if pflag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q: the only command is cleanup", pflag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if o.checkOnly {
		return
	}
	log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	config, err := apiconfig.Load(o.kubeconfig, "manager")
	if err == nil {
		err = command(ctrl.SetupSignalHandler(), config, o)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Error(err, "Stopping")
		os.Exit(1)
	}
}

func run(ctx context.Context, config *rest.Config, o options) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // the heap is nearly all caches, and there is CPU to spare
	}
	if err := awaitAPI(ctx, config); err != nil {
		return err
	}
	mgr, err := controllers.NewManager(config, ctrl.Options{
		Metrics: metricsserver.Options{BindAddress: o.metricsAddress}, HealthProbeBindAddress: o.healthAddress,
	}, o.controllers)
	if err != nil {
		return err
	}
	err = errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// awaitAPI waits where a crash would do: after a long outage, the kubelet's
// backoff would keep the controller away for up to five minutes more.
func awaitAPI(ctx context.Context, config *rest.Config) error {
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	told := false
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
		_, err := api.ServerResourcesForGroupVersion(v1alpha1.GroupVersion.String())
		if err != nil && !told {
			told = true
			ctrl.Log.Error(err, "Waiting for the API server to serve the peerwatch.io CRDs")
		}
		return err == nil, nil
	})
}
