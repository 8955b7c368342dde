//go:build linux

package cluster

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
)

//go:embed nodeconfig
var nodeConfigFiles embed.FS

// cniPluginDirs are where Debian, upstream and Fedora put the CNI plugins.
var cniPluginDirs = []string{"/usr/lib/cni", "/opt/cni/bin", "/usr/libexec/cni"}

// nodeConfig fills the templates in nodeconfig/.
type nodeConfig struct {
	Dir, CAFile, CNIPlugins, PauseImage, PodRange string
	PodCIDR                                       netip.Prefix
	DNSServer                                     netip.Addr
	MTU                                           int
	// OOMScore is the inherited one, since lowering it needs a privilege that a CI sandbox may withhold.
	OOMScore string
}

func (n *Node) writeConfig(caFile string, dnsServer netip.Addr) error {
	plugins := slices.IndexFunc(cniPluginDirs, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "bridge"))
		return err == nil
	})
	if plugins < 0 {
		return fmt.Errorf("no CNI plugins in %v; `make e2e` installs them", cniPluginDirs)
	}
	score, err := os.ReadFile("/proc/self/oom_score_adj")
	if err != nil {
		return err
	}
	templates, err := template.ParseFS(nodeConfigFiles, "nodeconfig/*")
	if err != nil {
		return err
	}
	config := nodeConfig{
		Dir: n.daemons.dir, CAFile: caFile, CNIPlugins: cniPluginDirs[plugins], PauseImage: PauseImage,
		DNSServer: dnsServer, PodRange: podRange, PodCIDR: n.PodCIDR, MTU: overlayMTU, OOMScore: strings.TrimSpace(string(score)),
	}
	err = os.Mkdir(n.daemons.dir, 0o700)
	for _, t := range templates.Templates() {
		var text bytes.Buffer
		err = errors.Join(err, t.Execute(&text, config), os.WriteFile(n.daemons.path(t.Name()), text.Bytes(), 0o600))
	}
	return err
}
