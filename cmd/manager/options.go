package main

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/controllers"
)

type options struct {
	version, checkOnly            bool
	kubeconfig                    string
	metricsAddress, healthAddress string
	controllers                   controllers.Options
}

func (o *options) bind(fs *pflag.FlagSet) {
	fs.BoolVar(&o.version, "version", false, "print the version")
	fs.BoolVar(&o.checkOnly, "check", false, "check the flags, and exit")
	fs.StringVar(&o.kubeconfig, "kubeconfig", os.Getenv("KUBECONFIG"), "kubeconfig file; by default the pod's credentials")
	fs.StringVar(&o.metricsAddress, "metrics-address", "127.0.0.1:8080", "TCP address for /metrics; 0 serves none")
	fs.StringVar(&o.healthAddress, "health-address", "127.0.0.1:8081", "TCP address for /healthz and /readyz; 0 serves none")
	o.controllers.BindFlags(fs)
}
