package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/cli/term"
)

func (a *app) enrollCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "enroll (NAME --public-key KEY | -f FILE)",
		Short: "Trust the key of a machine outside the cluster",
		Long: `Trust the key of a machine outside the cluster, so that the probers watch it.

Enrolling the same key again only updates the seeds. A key is never replaced:
delete the Peer, which revokes it, and enroll the new one.`,
		Example: `  kubectl peers enroll studio --public-key "$KEY" --seed studio.lan:7947
  kubectl peers enroll -f studio.yaml`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	o := outputFlag(cmd)
	key := cmd.Flags().String("public-key", "", "The peer's Ed25519 public key, in base64")
	seeds := cmd.Flags().StringSlice("seed", nil, "A host:port at which to look for the peer; may be repeated")
	file := cmd.Flags().StringP("filename", "f", "", "The manifest that the peer's prober printed, or - for standard input")
	dryRun := cmd.Flags().Bool("dry-run", false, "Have the API server check it, and store nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var peer *v1alpha1.Peer
		switch {
		case *file != "" && *key == "" && len(args) == 0:
			peer, err = readEnrolment(*file, a.In)
		case *file == "" && *key != "" && len(args) == 1:
			peer, err = newEnrolment(args[0], *key)
		default:
			err = errors.New("give either NAME and --public-key, or -f FILE")
		}
		if err == nil {
			peer.Spec.External.Seeds = append(peer.Spec.External.Seeds, *seeds...)
			err = checkEnrolment(peer)
		}
		if err != nil {
			return err
		}
		outcome, err := a.enroll(cmd.Context(), peer, *dryRun)
		if err != nil {
			return err
		}
		peer.SetGroupVersionKind(peerKind)
		peer.ManagedFields = nil
		return show(a.Out, o, peer, func(p *term.Printer, peer *v1alpha1.Peer) {
			p.Line(plain(peerRef(peer.Name) + " " + outcome + dryRunNote(*dryRun)))
		})
	}
	return cmd
}

// enroll leaves in peer what the API server holds.
func (a *app) enroll(ctx context.Context, peer *v1alpha1.Peer, dryRun bool) (outcome string, _ error) {
	c, err := a.connect()
	if err != nil {
		return "", err
	}
	var writer client.Client = c
	if dryRun {
		writer = client.NewDryRunClient(c)
	}
	switch isNode, err := c.IsNode(ctx, peer.Name); {
	case err != nil:
		return "", fmt.Errorf("cannot check that no Node is named %s: %w", peer.Name, err)
	case isNode:
		return "", nameTaken(peer.Name)
	}
	switch err := writer.Create(ctx, peer); {
	case apierrors.IsNotFound(err):
		return "", cluster.ErrNotInstalled
	case !apierrors.IsAlreadyExists(err):
		return "enrolled", c.Explain(err)
	}

	expected := *peer.Spec.External
	old, err := c.Peer(ctx, peer.Name)
	if err != nil {
		return "", err
	}
	switch old.DeepCopyInto(peer); {
	case old.Spec.External == nil:
		return "", nameTaken(peer.Name)
	case !bytes.Equal(old.Spec.External.PublicKey, expected.PublicKey):
		return "", fmt.Errorf("%s is enrolled with another key: to replace it, first run 'kubectl delete %s'", peer.Name, peerRef(peer.Name))
	case len(expected.Seeds) == 0 || slices.Equal(expected.Seeds, old.Spec.External.Seeds):
		return "unchanged", nil
	}
	peer.Spec.External.Seeds = expected.Seeds
	return "seeds updated", c.Explain(writer.Patch(ctx, peer, client.MergeFromWithOptions(old, client.MergeFromWithOptimisticLock{})))
}

func nameTaken(name string) error {
	return fmt.Errorf("%s is the name of a Node, whose Peer its own prober makes: choose another name", name)
}
