package standalone

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/peerwatch/peerwatch/internal/backend"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/wire"
)

const (
	head     = "version: 1\nname: studio\n"
	someKey  = "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE="
	zeroSeed = "O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik=" // the public key of testdata's peer.key
)

func load(g *WithT, dir, text string) (*Config, error) {
	path := filepath.Join(dir, "prober.yaml")
	g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return Load(path)
}

func released(g *WithT, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", "v1", name))
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func TestEveryKeyAsEachSystemSavesIt(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	machine := prober.Machine{
		Listen: ":7000", HTTPAddress: "localhost:7001",
		Advertise: netip.MustParseAddr("192.168.1.20"), BackendAddress: netip.MustParseAddr("192.168.1.21"),
		Backend: backend.Config{
			HTTP:      []backend.HTTPCheck{{Preset: "ollama", Port: 11435, Path: "/api/ps", Model: "modèle:8b", APIKeyFile: filepath.Join(dir, "token")}},
			NvidiaSMI: backend.NvidiaSMI{Enabled: true, Path: `C:\Windows\System32\nvidia-smi.exe`, MinGPUs: 2},
			Interval:  backend.Duration(3 * time.Second), Timeout: backend.Duration(5 * time.Second), FailureThreshold: 4, SuccessThreshold: 6,
		},
	}
	tower := wire.Contact{Name: "tower.lan", Key: wire.PublicKey(bytes.Repeat([]byte{1}, 32)), Seeds: "tower.lan:7947 [fd00::7]:7947"}
	for _, as := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			text, err := as.NewEncoder().String(strings.ReplaceAll(released(g, "prober.yaml"), "\n", newline))
			g.Expect(err).NotTo(HaveOccurred())
			c, err := load(g, dir, text)
			g.Expect(err).NotTo(HaveOccurred(), "%v %q", as, newline)
			g.Expect(c.Machine).To(Equal(machine))
			g.Expect(c.StateDir).To(Equal(filepath.Join(dir, "state")))
			g.Expect(c.Others()).To(Equal([]wire.Contact{tower}))
		}
	}
}

func TestTheShippedFileGivesTheDefaults(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Load("../../../deploy/prober.yaml")).To(Equal(&Config{Machine: prober.DefaultMachine(), Name: "my-machine", StateDir: "../../../deploy"}))
	g.Expect(prober.DefaultMachine().HTTPAddress).To(HavePrefix("127.0.0.1:"))
}

func TestAMistakeIsNamedByLineOrKey(t *testing.T) {
	peer := func(name, key, more string) string {
		return fmt.Sprintf("- {name: %s, publicKey: %s%s}\n", name, key, more)
	}
	peers := head + "peers:\n"
	for text, expected := range map[string]string{
		"":                                   "version: missing",
		"name: studio":                       "version: missing",
		"version: 2\nname: a\nnovelty: 1":    "newer release",
		"version: one":                       "line 1: want a whole number",
		"version: 1":                         "name: missing",
		"version: 1\nname: Studio":           `name: "Studio" is not a peer name`,
		"version: 1\nname: \"a\\e[2J\"":      `name: "a\x1b[2J" is not`,
		head + "\"\\e[2J\": 1":               `line 3: unknown key "?[2J"`,
		head + "Listen: :1":                  `line 3: unknown key "Listen"`,
		head + "name: again":                 "line 3: key name is given twice",
		head + "\tmdns: true":                "line 3: found a tab",
		head + "mdns: maybe":                 "line 3: want true or false, not the text `maybe`",
		head + "listen: 7947":                `listen: "7947" is not an IP address and a port`,
		head + "httpAddress: :99999":         "httpAddress: ",
		head + "advertiseAddress: 224.0.0.1": "advertiseAddress: ",
		head + "peers: tower":                "line 3: want a list",
		head + "---\npeers: []":              "a second document",
		head + "backend: {interval: soon}":   "line 3: want a duration",
		head + "backend: {interval: 2}":      "backend.interval must be at least",
		head + "backend: {address: here}":    "backend.address: ",

		head + "backend: {http: [{preset: olama}]}": `backend.http number 1: preset "olama"`,
		head + "backend: {nvidiaSMI: {minGPUs: 2}}": "backend.nvidiaSMI.minGPUs has no effect without backend.nvidiaSMI.enabled",

		peers + "- tower":                                          "line 4: want keys and values",
		peers + peer("a", someKey, ", seed: x"):                    `line 4: unknown key "seed"`,
		peers + peer("a", someKey[4:], ""):                         "peers[0].publicKey: want the 44 characters",
		peers + peer("a", someKey, ", seeds: [a.lan]"):             `peers[0].seeds: "a.lan" is not a host and a port`,
		peers + peer("a", someKey, "") + peer("a", zeroSeed, ""):   "peers[1].name: a is also the name of peers[0]",
		peers + peer("a", someKey, "") + peer("b", someKey, ""):    "peers[1].publicKey: peers[0] has the same key",
		peers + strings.Repeat(peer("a", someKey, ""), MaxPeers+1): "peers: lists 257, and the most is 256",
		head + strings.Repeat("#", MaxFileSize):                    "larger than 256 KiB",

		peers + peer("a", someKey, ", seeds: ["+strings.Repeat(`"a:1",`, 9)+"]"): "peers[0].seeds: lists 9, and the most is 8",
	} {
		g := NewWithT(t)
		g.Expect(load(g, t.TempDir(), text)).Error().To(MatchError(ContainSubstring(expected)), "%.200q", text)
	}
}

func TestAllMistakesComeAtOnce(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	_, err := load(g, dir, "version: 1\nlisten: x\npeers: [{name: a}]")
	g.Expect(err).To(HaveOccurred())
	g.Expect(strings.Split(err.Error(), "\n")).To(And(HaveLen(3), HaveEach(HavePrefix(filepath.Join(dir, "prober.yaml")+": "))))
}

func TestTheLongestListFits(t *testing.T) {
	g, text := NewWithT(t), head+"peers:\n"
	for i := range MaxPeers {
		text += fmt.Sprintf("- name: peer-%d\n  publicKey: %s\n  seeds:\n%s", i, encodeKey(wire.NewKey().Public()), strings.Repeat("  - a-long-name.home.example.org:7947\n", 8))
	}
	g.Expect(load(g, t.TempDir(), text+"---\n")).To(HaveField("Peers", HaveLen(MaxPeers)))
}
