package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

func (a *app) cleanupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove peerwatch's labels, taints and condition from every Node, and restore the withdrawn pods",
		Long: `Remove peerwatch's labels, taints and condition from every Node, and restore the pods
that it has withdrawn from their Services. Their kubelets make them Ready within 10 s.

'helm uninstall' does this itself. Use it after removing peerwatch in another way.
Pods that need peerwatch's labels cannot be scheduled afterwards.`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "List the Nodes and pods that would change")
	podsOnly := cmd.Flags().Bool("pods-only", false, "Restore the withdrawn pods, and leave the Nodes as they are")
	force := cmd.Flags().Bool("force", false, "Go ahead even if a controller seems to be running")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connect()
		if err != nil {
			return err
		}
		var writer client.Client = c
		if *dryRun {
			writer = client.NewDryRunClient(c)
		} else if !*force {
			if err := checkStopped(cmd.Context(), c); err != nil {
				return err
			}
		}
		changes, failure := cleanUp(cmd.Context(), writer, *podsOnly)
		for _, change := range changes {
			if err := a.say(change + dryRunNote(*dryRun)); err != nil {
				return err
			}
		}
		switch {
		case failure != nil || len(changes) > 0:
		case *podsOnly:
			return a.say("No pod is withdrawn.")
		default:
			return a.say("No Node has a mark of peerwatch's.")
		}
		return c.Explain(firstOf(failure))
	}
	return cmd
}

// cleanUp returns a line for each object that it changed. A failure on the Nodes does not keep it from restoring the pods.
func cleanUp(ctx context.Context, writer client.Client, podsOnly bool) (changes []string, _ error) {
	var nodeErr error
	if !podsOnly {
		var cleaned []string
		cleaned, nodeErr = nodestate.Clean(ctx, writer)
		for _, name := range cleaned {
			changes = append(changes, "node/"+name+" cleaned")
		}
	}
	released, podErr := readiness.ReleaseAll(ctx, writer)
	for _, pod := range released {
		changes = append(changes, "pod/"+pod.Name+" in "+pod.Namespace+" restored")
	}
	return changes, cmp.Or(nodeErr, podErr)
}

// checkStopped counts a standby too, since it takes the Lease within seconds.
func checkStopped(ctx context.Context, c *cluster.Client) error {
	s, err := c.Read(ctx, cluster.LeaderLease(), cluster.ManagerPods())
	if err != nil {
		return fmt.Errorf("cannot tell whether a controller is running (--force skips this check): %w", err)
	}
	const remedy = "and would put the marks back: uninstall peerwatch or set it to observe only, and allow a few seconds for its Lease to lapse"
	switch controller := report.ControllerOf(s); {
	case controller.ObserveOnly:
	case controller.State == report.Live:
		return fmt.Errorf("a controller is running in the namespace %s %s", controller.Namespace, remedy)
	case controller.Ready > 0:
		return fmt.Errorf("a controller's pod is ready to lead %s", remedy)
	}
	return nil
}

// firstOf keeps the cause to one line when every Node or pod fails alike.
func firstOf(err error) error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || len(joined.Unwrap()) == 1 {
		return err
	}
	return fmt.Errorf("%d objects were not cleaned, first %w", len(joined.Unwrap()), joined.Unwrap()[0])
}

func dryRunNote(dryRun bool) string {
	if dryRun {
		return " (dry run)"
	}
	return ""
}
