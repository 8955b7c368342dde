//go:build linux

package traffic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/test/cluster"
)

const (
	responderImage = "localhost/responder:1"
	responderPort  = 8080
)

// ImportResponder loads the image of NewPod into every node.
func ImportResponder(ctx context.Context, c *cluster.Cluster) error {
	return c.ImportProgram(ctx, responderImage, "github.com/peerwatch/peerwatch/test/cluster/traffic/responder")
}

// NewPod returns a responder with the label app, bound to node unless that is empty.
func NewPod(app, node string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: metav1.NamespaceDefault, GenerateName: app + "-", Labels: map[string]string{"app": app},
		Spec: corev1.PodSpec{
			NodeName: node, AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{Name: "responder", Image: responderImage}},
		},
	}
}

// NewService returns a Service for the TCP and the UDP port of an app's responders.
func NewService(name, app string) *corev1.Service {
	return &corev1.Service{Namespace: metav1.NamespaceDefault, Name: name, Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": app},
		Ports:    []corev1.ServicePort{{Name: "tcp", Port: responderPort}, {Name: "udp", Port: responderPort, Protocol: corev1.ProtocolUDP}},
	}}
}

// ToClusterIP targets a stored Service from a node.
func ToClusterIP(client *cluster.Node, network string, service *corev1.Service) Target {
	address := net.JoinHostPort(service.Spec.ClusterIP, fmt.Sprint(responderPort))
	return Target{client.Dial, network, func(context.Context) (string, error) { return address, nil }}
}

// ToHeadless looks the Service up for each request, and takes one of its addresses at random.
func ToHeadless(client *cluster.Node, network string, service *corev1.Service, resolver *net.Resolver) Target {
	return Target{client.Dial, network, func(ctx context.Context) (string, error) {
		addresses, err := resolver.LookupNetIP(ctx, "ip4", service.Name+"."+service.Namespace+".svc.cluster.local.")
		if err != nil {
			return "", err
		}
		return netip.AddrPortFrom(addresses[rand.IntN(len(addresses))].Unmap(), responderPort).String(), nil
	}}
}

// StartDNS runs CoreDNS, with no cache, at the pods' nameserver address until the cluster stops.
func StartDNS(ctx context.Context, c *cluster.Cluster) (*net.Resolver, error) {
	configuration := filepath.Join(c.Dir(), "Corefile")
	text := fmt.Sprintf("cluster.local:53 {\n kubernetes cluster.local {\n kubeconfig %s\n }\n}\n", c.Kubeconfig())
	if err := os.WriteFile(configuration, []byte(text), 0o600); err != nil {
		return nil, err
	}
	server := c.Command(ctx, "coredns", "-conf", configuration)
	if err := server.Start(); err != nil {
		return nil, err
	}
	go func() { _ = server.Wait() }() // it ends with the cluster
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return c.ControlPlane().Dial(ctx, network, "127.0.0.1:53")
	}}, nil
}
