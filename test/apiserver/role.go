package apiserver

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// InstallAccounts creates the programs' ServiceAccounts, with their roles and their flow control.
func (s *Server) InstallAccounts(ctx context.Context) error {
	for _, source := range []string{"--filename=default/namespace.yaml", "--kustomize=rbac", "--kustomize=flowcontrol"} {
		apply := exec.CommandContext(ctx, s.ControlPlane.KubectlPath, "--kubeconfig", s.Kubeconfig, "--cache-dir", s.Dir, "apply", source)
		apply.Dir = filepath.Join(Root(), "config")
		if out, err := apply.CombinedOutput(); err != nil {
			return fmt.Errorf("kubectl apply %s: %w\n%s", source, err, out)
		}
	}
	return nil
}

// KubeconfigFor returns the kubeconfig file of a program's ServiceAccount, which InstallAccounts created.
func (s *Server) KubeconfigFor(ctx context.Context, program string) (string, error) {
	account := &corev1.ServiceAccount{Namespace: "peerwatch", Name: "peerwatch-" + program}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 3600))}}
	if err := s.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return "", err
	}
	config, err := clientcmd.Load(s.KubeConfig)
	if err != nil {
		return "", err
	}
	for user := range config.AuthInfos {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	path := filepath.Join(s.Dir, program+".kubeconfig")
	return path, clientcmd.WriteToFile(*config, path)
}
