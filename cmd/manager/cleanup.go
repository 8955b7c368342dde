package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/internal/readiness"
)

// cleanup goes on until the Nodes and pods stay clean, since a controller that is still
// stopping may put marks back. It cannot wait for the pods: one on a dead node never ends.
func cleanup(ctx context.Context, config *rest.Config, _ options) error {
	c, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	quiet, last := 0, error(nil)
	err = wait.PollUntilContextTimeout(ctx, time.Second, time.Minute, true, func(ctx context.Context) (bool, error) {
		cleaned, err := nodestate.Clean(ctx, c)
		released, releaseErr := readiness.ReleaseAll(ctx, c)
		err = errors.Join(err, releaseErr)
		if quiet++; err != nil {
			quiet, last = 0, err
		} else if len(cleaned)+len(released) > 0 {
			quiet, last = 0, fmt.Errorf("marks keep coming back on the nodes %q and the pods %q: is a controller still running?", cleaned, released)
			ctrl.Log.Info("Removed marks", "nodes", cleaned, "pods", fmt.Sprint(released))
		}
		return quiet == 3, nil
	})
	if err != nil && last != nil {
		return last
	}
	return err
}
