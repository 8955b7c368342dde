//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/peerwatch/peerwatch/test/cluster/lan"
)

const (
	apiPort      = 6443
	storeAddress = "127.0.0.1:2379"
)

// controlPlane is what one k3s server process holds: the datastore, and the API with its controllers.
type controlPlane struct {
	host    *lan.Host
	api     rest.Interface
	daemons daemons
	ca      *authority
	// etcdArgs is nil for the only control plane of a cluster, which runs kine and no leader election.
	etcdArgs []string

	mu sync.Mutex
	// Each of these kills a part and waits for it, and is nil while that part does not run.
	stopDatastore, stopAPIServer func()
	stopControllers              []func()
}

func (c *Cluster) addControlPlane(host *lan.Host, ca *authority, etcdArgs []string, crashed func(error)) error {
	config := c.Config()
	config.Host = getAPIURL(host)
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	p := &controlPlane{
		host: host, api: core.RESTClient(), ca: ca, etcdArgs: etcdArgs,
		daemons: daemons{command: host.Command, dir: filepath.Join(c.Dir(), fmt.Sprint("control-plane", len(c.controlPlanes)+1)), crashed: crashed},
	}
	c.controlPlanes = append(c.controlPlanes, p)
	return errors.Join(
		os.Mkdir(p.daemons.dir, 0o700),
		// The API server shows the same certificate to kubelets, which check its group.
		ca.writeKeyPair(p.daemons.path("api"), "kube-apiserver", "system:masters", host.IPv4, apiServiceIP),
		ca.writeKubeconfig(p.daemons.path("kube-controller-manager.kubeconfig"), host, "system:kube-controller-manager", ""),
		ca.writeKubeconfig(p.daemons.path("kube-scheduler.kubeconfig"), host, "system:kube-scheduler", ""),
	)
}

// startAPI starts the datastore and the API server unless they run, and waits until the API is ready.
func (p *controlPlane) startAPI(ctx context.Context) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopDatastore == nil && p.etcdArgs == nil {
		p.stopDatastore, err = p.daemons.start("kine", "--listen-address="+storeAddress)
	} else if p.stopDatastore == nil {
		p.stopDatastore, err = p.daemons.start("etcd", p.etcdArgs...)
	}
	if err != nil || p.stopAPIServer != nil {
		return err
	}
	stop, err := p.daemons.start("kube-apiserver",
		"--etcd-servers=http://"+storeAddress,
		"--advertise-address="+p.host.IPv4.String(),
		"--service-cluster-ip-range="+serviceRange,
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
		"--allow-privileged",
		"--client-ca-file="+p.ca.file,
		"--tls-cert-file=api.crt", "--tls-private-key-file=api.key",
		"--kubelet-client-certificate=api.crt", "--kubelet-client-key=api.key",
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file="+p.ca.tokenKeyPair+".crt", "--service-account-signing-key-file="+p.ca.tokenKeyPair+".key",
	)
	if err != nil {
		return err
	}
	if err := p.waitForPath(ctx, "/readyz"); err != nil {
		stop() // so that the next Heal tries again
		return err
	}
	p.stopAPIServer = stop
	return nil
}

func (p *controlPlane) waitForPath(ctx context.Context, path string) error {
	return await(ctx, path+" on "+p.host.Name, func(ctx context.Context) error {
		return p.api.Get().AbsPath(path).MaxRetries(0).Do(ctx).Error()
	})
}

// startControllers does nothing if they run. With leader election it returns once each has a leader.
func (p *controlPlane) startControllers(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopControllers != nil {
		return nil
	}
	elected := p.etcdArgs != nil
	argsByProgram := map[string][]string{
		"kube-scheduler": nil,
		"kube-controller-manager": {
			"--use-service-account-credentials", "--service-account-private-key-file=" + p.ca.tokenKeyPair + ".key", "--root-ca-file=" + p.ca.file,
			"--flex-volume-plugin-dir=plugins", // the default would be created under /usr
		},
	}
	for program, args := range argsByProgram {
		launcher := p.daemons
		launcher.restarts = elected // each exits when it loses its Lease
		stop, err := launcher.start(program, append(args, "--kubeconfig="+program+".kubeconfig", fmt.Sprint("--leader-elect=", elected), "--secure-port=0")...)
		if err != nil {
			return err
		}
		p.stopControllers = append(p.stopControllers, stop)
	}
	var err error
	for program := range argsByProgram {
		if elected {
			err = errors.Join(err, p.waitForPath(ctx, "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/"+program))
		}
	}
	return err
}

// stopAPI leaves the datastore running.
func (p *controlPlane) stopAPI() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, stop := range append(p.stopControllers, p.stopAPIServer) {
		if stop != nil {
			stop()
		}
	}
	p.stopControllers, p.stopAPIServer = nil, nil
}

func (p *controlPlane) stopAll() {
	p.stopAPI()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopDatastore != nil {
		p.stopDatastore()
		p.stopDatastore = nil
	}
}
