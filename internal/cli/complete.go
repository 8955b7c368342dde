package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func (a *app) completePeer(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completePeers(cmd, args, prefix)
}

// completePeers offers nothing on an error: a shell has nowhere to show it.
func (a *app) completePeers(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	const timeout = 5 * time.Second
	ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
	defer cancel()
	var names []string
	if c, err := a.connect(); err == nil {
		names, _ = c.PeerNames(ctx)
	}
	return matching(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), prefix)
}

func (a *app) completeContexts(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	config, _ := a.flags.ToRawKubeConfigLoader().RawConfig()
	return matching(slices.Sorted(maps.Keys(config.Contexts)), prefix)
}

func matching(words []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, prefix) }), cobra.ShellCompDirectiveNoFileComp
}
