// Package apiserver runs a real kube-apiserver and etcd on loopback, with the CRDs installed.
package apiserver

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	apiruntime "k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// Root is the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Server is a running API server.
type Server struct {
	*envtest.Environment
	// Client and the file Kubeconfig are an administrator's.
	Client     client.WithWatch
	Kubeconfig string
	// Dir is scratch space that Stop removes.
	Dir string
}

// Start runs the programs that `make assets` fetched, or those in KUBEBUILDER_ASSETS.
func Start() (*Server, error) {
	dir, err := os.MkdirTemp("", "peerwatch-")
	if err != nil {
		return nil, err
	}
	s := &Server{Dir: dir, Kubeconfig: filepath.Join(dir, "admin.kubeconfig"), Environment: &envtest.Environment{
		BinaryAssetsDirectory: filepath.Join(Root(), ".cache", "assets"),
		CRDDirectoryPaths:     []string{filepath.Join(Root(), "config", "crd", "bases")},
		ErrorIfCRDPathMissing: true,
		UseExistingCluster:    new(false),
	}}
	if err := s.start(); err != nil {
		_ = s.Stop()
		return nil, fmt.Errorf("starting the API server (has `make assets` run?): %w", err)
	}
	return s, nil
}

func (s *Server) start() error {
	const timeout = 2 * time.Minute // a loaded machine starts slowly
	s.ControlPlaneStartTimeout, s.ControlPlaneStopTimeout = timeout, timeout
	s.CRDInstallOptions.MaxTime = timeout
	// Nothing here would ever clear the not-ready taint that this plugin puts on a new Node.
	s.ControlPlane.GetAPIServer().Configure().Append("disable-admission-plugins", "TaintNodesByCondition").
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("shutdown-watch-termination-grace-period", "1s")
	// Directories that envtest does not own survive a restart.
	s.ControlPlane.Etcd = &envtest.Etcd{DataDir: filepath.Join(s.Dir, "etcd")}
	s.ControlPlane.APIServer.CertDir = s.Dir
	config, err := s.Start()
	if err != nil {
		return err
	}
	if s.Client, err = NewClient(config); err != nil {
		return err
	}
	return os.WriteFile(s.Kubeconfig, s.KubeConfig, 0o600)
}

// NewClient returns a client that knows the built-in kinds and ours.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := apiruntime.NewScheme()
	builder := apiruntime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

// Stop ends both processes and removes their files.
func (s *Server) Stop() error {
	defer os.RemoveAll(s.Dir)
	return s.Environment.Stop()
}
