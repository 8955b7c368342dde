package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

var peerKind = v1alpha1.GroupVersion.WithKind("Peer")

func newEnrolment(name, publicKey string) (*v1alpha1.Peer, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(publicKey))
	if err != nil {
		return nil, fmt.Errorf("--public-key is not base64: %w", err)
	}
	return &v1alpha1.Peer{Name: name, Spec: v1alpha1.PeerSpec{External: &v1alpha1.External{PublicKey: key}}}, nil
}

func readEnrolment(path string, in io.Reader) (*v1alpha1.Peer, error) {
	source := "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source, in = path, file
	}
	peer, err := parseEnrolment(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return peer, nil
}

func parseEnrolment(in io.Reader) (*v1alpha1.Peer, error) {
	const largest = 64 << 10
	// PowerShell's > writes UTF-16.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), largest+1))
	if err != nil {
		return nil, err
	}
	if len(text) > largest {
		return nil, fmt.Errorf("larger than %d KiB, which no Peer manifest is", largest>>10)
	}
	var peers []*v1alpha1.Peer
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		var peer *v1alpha1.Peer // stays nil for a document of comments
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err = cmp.Or(err, yaml.UnmarshalStrict(document, &peer)); err != nil {
			return nil, fmt.Errorf("not a Peer manifest: %w", err)
		}
		if peer != nil {
			peers = append(peers, peer)
		}
	}
	if len(peers) != 1 {
		return nil, fmt.Errorf("holds %d objects, and must hold one Peer", len(peers))
	}
	switch peer := peers[0]; {
	case peer.GroupVersionKind() != peerKind:
		return nil, fmt.Errorf("is of kind %.64q in %.64q, not a Peer in %s", peer.Kind, peer.APIVersion, v1alpha1.GroupVersion)
	case peer.Spec.External == nil:
		return nil, errors.New("has no spec.external: only a machine outside the cluster is enrolled")
	case !reflect.DeepEqual(peer.Spec, v1alpha1.PeerSpec{External: peer.Spec.External}):
		// The file comes from a machine that is not trusted yet, and could hold itself in service.
		return nil, errors.New("sets more of spec than external, which is all that an enrolment may set")
	default:
		return &v1alpha1.Peer{Name: peer.Name, Labels: peer.Labels, Annotations: peer.Annotations, Spec: peer.Spec}, nil
	}
}

// checkEnrolment names the usual mistakes, and drops repeated seeds. The API server checks the rest.
func checkEnrolment(peer *v1alpha1.Peer) error {
	external := peer.Spec.External
	if err := cluster.CheckName(peer.Name); err != nil {
		return err
	}
	if size := len(external.PublicKey); size != ed25519.PublicKeySize {
		return fmt.Errorf("the public key has %d bytes, and an Ed25519 public key has %d (44 characters of base64)", size, ed25519.PublicKeySize)
	}
	var seeds []string
	for _, seed := range external.Seeds {
		host, port, _ := net.SplitHostPort(seed)
		if number, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || number == 0 {
			return fmt.Errorf("the seed %.80q is not a host and a port, such as studio.lan:7947 or [fd00::7]:7947", seed)
		}
		if !slices.Contains(seeds, seed) {
			seeds = append(seeds, seed)
		}
	}
	external.Seeds = seeds
	return nil
}
