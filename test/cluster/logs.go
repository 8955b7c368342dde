//go:build linux

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Logs returns the last lines of every daemon's and every container's log, for the report of a failed test.
// It reads files, so it works under any fault, but not after Stop.
func (c *Cluster) Logs(lines int) string {
	var out strings.Builder
	for _, p := range c.controlPlanes {
		writeTails(&out, p.host.Name, p.daemons.dir, "*.log", lines)
	}
	for _, n := range c.nodes {
		writeTails(&out, n.Name, n.daemons.dir, "*.log", lines)
		writeTails(&out, n.Name, n.daemons.path("var/log/pods"), "*/*/*.log", lines)
	}
	return out.String()
}

func writeTails(out *strings.Builder, host, dir, pattern string, lines int) {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern)) // fails only on a malformed pattern
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			text = fmt.Appendln(nil, err)
		}
		if all := slices.Collect(strings.Lines(string(text))); len(all) > 0 {
			fmt.Fprintf(out, "==> %s: %s\n%s\n", host, strings.TrimPrefix(path, dir+"/"), strings.Join(all[max(0, len(all)-lines):], ""))
		}
	}
}
