package cli_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/cli/report"
)

func rawKey(fill byte) []byte { return bytes.Repeat([]byte{fill}, 32) }
func key(fill byte) string    { return base64.StdEncoding.EncodeToString(rawKey(fill)) }

var manifest = `# Printed by the prober.
---
apiVersion: peerwatch.io/v1alpha1
kind: Peer
metadata:
  name: studio
spec:
  external:
    publicKey: ` + key(1) + `
    seeds: ["studio.lan:7947"]
`

func TestEnrollNeverReplacesAKey(t *testing.T) {
	r := clitest.New(t)
	r.Start([]string{"n1"})
	enroll := func(name string, fill byte, more ...string) clitest.Result {
		return r.Run(append([]string{"enroll", name, "--public-key", key(fill)}, more...)...)
	}
	holds := func(seeds ...string) {
		t.Helper()
		r.Expect(r.Peer(r.Ctx, "studio")).To(HaveField("Spec.External", Equal(&v1alpha1.External{PublicKey: rawKey(1), Seeds: seeds})))
	}
	r.Expect(enroll("studio", 1, "--dry-run").Out).To(Equal("peer.peerwatch.io/studio enrolled (dry run)\n"))
	r.Expect(clitest.JSON[report.Table](r).Peers).NotTo(ContainElement(HaveField("Name", "studio")))

	r.Expect(enroll("studio", 1, "--seed", "a.lan:7947", "--seed", "[fd00::7]:7947", "--seed", "a.lan:7947").Out).To(Equal("peer.peerwatch.io/studio enrolled\n"))
	r.Expect(enroll("studio", 1).Out).To(HaveSuffix(" unchanged\n"))
	r.Refuses(enroll("studio", 2, "--seed", "thief.lan:7947"), "studio is enrolled with another key")
	r.Expect(enroll("studio", 1, "--seed", "b.lan:7947", "--dry-run").Out).To(HaveSuffix(" seeds updated (dry run)\n"))
	holds("a.lan:7947", "[fd00::7]:7947")
	r.Expect(enroll("studio", 1, "--seed", "b.lan:7947").Out).To(HaveSuffix(" seeds updated\n"))
	holds("b.lan:7947")
	r.Eventually(func() string { return r.Run("why", "studio").Prose() }).Should(And(ContainSubstring("with the enrolled key"), ContainSubstring("is ACTIVE (NotFound)")))

	r.Node("no-prober-yet")
	r.Refuses(enroll("n1", 3), "n1 is the name of a Node")
	r.Refuses(enroll("no-prober-yet", 3), "is the name of a Node")
	r.Expect(r.Peer(r.Ctx, "n1")).To(HaveField("Spec.External", BeNil()))

	for cause, args := range map[string][]string{
		"give either NAME and --public-key, or -f FILE": {"desk"},
		"--public-key is not base64":                    {"desk", "--public-key", "ssh-ed25519 AAAA"},
		"the public key has 3 bytes":                    {"desk", "--public-key", "AAAA"},
		`the seed "desk.lan" is not a host and a port`:  {"desk", "--public-key", key(4), "--seed", "desk.lan"},
		`the seed "desk:70000" is not`:                  {"desk", "--public-key", key(4), "--seed", "desk:70000"},
		"spec.external.seeds[0]":                        {"desk", "--public-key", key(4), "--seed", "my desk:1"},
	} {
		r.Refuses(r.Run(append([]string{"enroll"}, args...)...), cause)
	}
}

func TestEnrollReadsAManifestHoweverItWasSaved(t *testing.T) {
	r := clitest.New(t)
	windows := strings.ReplaceAll(manifest, "\n", "\r\n")
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	r.Expect(err).NotTo(HaveOccurred())
	expected := &v1alpha1.External{PublicKey: rawKey(1), Seeds: []string{"studio.lan:7947"}}
	path := filepath.Join(t.TempDir(), "studio.yaml")
	printed := r.Pipe(manifest, "enroll", "-f", "-", "--dry-run", "-o", "yaml").Out
	for _, text := range []string{manifest, windows, "\uFEFF" + windows, powerShell, manifest + "---\n", printed} {
		r.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		r.Expect(clitest.JSON[v1alpha1.Peer](r, "enroll", "-f", path, "--dry-run").Spec.External).To(Equal(expected))
	}
	for cause, text := range map[string]string{
		"holds 0 objects":               "",
		"holds 2 objects":               manifest + manifest,
		`unknown field "seed"`:          strings.Replace(manifest, "seeds", "seed", 1),
		`is of kind "Pod"`:              strings.Replace(manifest, "kind: Peer", "kind: Pod", 1),
		"has no spec.external":          manifest[:strings.Index(manifest, "spec:")],
		"sets more of spec than extern": manifest + "  override: {mode: InService, reason: trust me}\n",
		"larger than 64 KiB":            manifest + strings.Repeat("#", 1<<20),
		"line 2":                        "a: b\n c: d",
	} {
		r.Refuses(r.Pipe(text, "enroll", "-f", "-"), cause)
	}
	r.Expect(clitest.JSON[report.Table](r).Peers).NotTo(ContainElement(HaveField("Name", "studio")))
}
