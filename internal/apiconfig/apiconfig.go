// Package apiconfig connects the prober and the manager to the API server, and to another one if that dies.
package apiconfig

import (
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/peerwatch/peerwatch/internal/version"
)

// Load reads a kubeconfig, or the pod's credentials if the path is empty.
func Load(kubeconfig, program string) (*rest.Config, error) {
	// client-go has no other setting for these. The ping of an idle connection is data for acknowledgementTimeout,
	// and its own timeout finds a server whose kernel runs while its process does not.
	for name, seconds := range map[string]string{"HTTP2_READ_IDLE_TIMEOUT_SECONDS": "1", "HTTP2_PING_TIMEOUT_SECONDS": "5"} {
		if os.Getenv(name) == "" {
			if err := os.Setenv(name, seconds); err != nil {
				return nil, err
			}
		}
	}
	config, err := rest.InClusterConfig()
	if kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	}
	if err != nil {
		return nil, err
	}
	config.UserAgent = "peerwatch-" + program + "/" + version.Version
	config.QPS = -1 // writes are bounded where they are decided, and a verdict must not queue behind a limiter
	config.Dial = dialStaggered(dialWithAcknowledgementTimeout)
	config.Wrap(newResendingTransport)
	return config, nil
}
