//go:build linux

package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net/netip"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/peerwatch/peerwatch/test/cluster/lan"
)

// authority issues every identity in one cluster.
type authority struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
	file string
	// tokenKeyPair is the base name of the key with which every API server signs service account tokens.
	tokenKeyPair string
}

func newAuthority(dir string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	root, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "peerwatch-test"}, key)
	if err != nil {
		return nil, err
	}
	a := &authority{key: key, cert: root, file: filepath.Join(dir, "ca.crt"), tokenKeyPair: filepath.Join(dir, "tokens")}
	return a, errors.Join(writeCertificate(a.file, root.Raw), a.writeKeyPair(a.tokenKeyPair, "service-accounts", ""))
}

// writeKeyPair writes base.crt and base.key, good for a client and for serving on the given addresses.
func (a *authority) writeKeyPair(base, user, group string, serves ...netip.Addr) error {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: user},
		NotBefore:   a.cert.NotBefore,
		NotAfter:    a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	if group != "" {
		template.Subject.Organization = []string{group}
	}
	for _, address := range serves {
		template.IPAddresses = append(template.IPAddresses, address.AsSlice())
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return err
	}
	return errors.Join(writeCertificate(base+".crt", der), os.WriteFile(base+".key", keyPEM, 0o600))
}

func (a *authority) writeKubeconfig(path string, apiHost *lan.Host, user, group string) error {
	if err := a.writeKeyPair(path, user, group); err != nil {
		return err
	}
	const name = "default"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: getAPIURL(apiHost), CertificateAuthority: a.file}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificate: path + ".crt", ClientKey: path + ".key"}},
	}, path)
}

func writeCertificate(path string, der []byte) error {
	data, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	if err != nil {
		return err
	}
	return cert.WriteCert(path, data)
}
