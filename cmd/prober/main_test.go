package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

const head = "version: 1\nname: studio\nlisten: 127.0.0.1:7000\n"

func configFlag(g *WithT, dir, text string) string {
	path := filepath.Join(dir, "prober.yaml")
	g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return "--config=" + path
}

func output(g *WithT, args ...string) string {
	var out, errs strings.Builder
	g.Expect(execute(args, &out, &errs)).To(BeZero(), errs.String)
	return out.String()
}

func TestWhatIsPrintedIsReadBack(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	config := configFlag(g, dir, head)
	g.Expect(output(g, "check", config)).To(ContainSubstring("is valid"))
	g.Expect(os.ReadDir(dir)).To(HaveLen(1))

	manifest := func(flags ...string) *v1alpha1.External {
		var peer v1alpha1.Peer
		g.Expect(yaml.UnmarshalStrict([]byte(output(g, append(flags, "manifest", config)...)), &peer)).To(Succeed())
		g.Expect(peer.APIVersion + " " + peer.Kind + " " + peer.Name).To(Equal("peerwatch.io/v1alpha1 Peer studio"))
		return peer.Spec.External
	}
	g.Expect(manifest().Seeds).To(ConsistOf("127.0.0.1:7000"))
	g.Expect(manifest("--seed=").Seeds).To(BeEmpty())
	g.Expect(manifest("--seed=b:1,a:1", "--seed=b:1").Seeds).To(ConsistOf("a:1", "b:1"))

	entry := output(g, "entry", config, "--seed=[fd00::7]:7947")
	o, err := parse([]string{configFlag(g, dir, head+"peers:\n"+entry)}, io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifest()).To(Equal(&v1alpha1.External{PublicKey: o.file.Peers[0].Key[:], Seeds: []string{"[fd00::7]:7947"}}))
}

func TestAFlagOverridesTheFile(t *testing.T) {
	g := NewWithT(t)
	config := configFlag(g, t.TempDir(), head+"mdns: false\nhttpAddress: 127.0.0.1:1\nbackend: {timeout: 9s}\n")
	o, err := parse([]string{"--http-address=127.0.0.1:2", config, `--backend-http={"port":3}`, "--round-interval=2s"}, io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(o.Machine).To(And(HaveField("Listen", "127.0.0.1:7000"), HaveField("MDNS", false), HaveField("HTTPAddress", "127.0.0.1:2"),
		HaveField("Backend.HTTP", HaveLen(1)), HaveField("Backend.Timeout", BeEquivalentTo(9*time.Second))))
	g.Expect(o.detector.Interval).To(Equal(2 * time.Second))
}

func TestMistakesEndWithStatus2(t *testing.T) {
	g := NewWithT(t)
	config := configFlag(g, t.TempDir(), head)
	for expected, args := range map[string][]string{
		"--node-name in a cluster, or --config": nil,
		"must be a Node's name":                 {"--node-name=N_1"},
		"unknown flag: --nope":                  {"--nope"},
		"the commands are":                      {"enrol", config},
		`unexpected argument "x"`:               {"check", "x", config},
		"manifest needs --config":               {"manifest"},
		"no --node-name or --kubeconfig":        {"check", config, "--node-name=n1"},
		"--seed is for manifest and entry":      {"check", config, "--seed=a:1"},
		`--seed: "a" is not a host and a port`:  {"entry", config, "--seed=a"},
		"--attempts must":                       {"check", config, "--attempts=0"},
		"no such file":                          {"check", config + ".missing"},
		`line 4: unknown key "pears"`:           {"check", configFlag(g, t.TempDir(), head+"pears: []")},
	} {
		var out, errs strings.Builder
		g.Expect(execute(args, &out, &errs)).To(Equal(2), "%q", args)
		g.Expect(errs.String()).To(ContainSubstring(expected))
		g.Expect(out.String()).To(BeEmpty())
	}
}
