// Package standalone is the prober's store on a machine with no Kubernetes
// credentials: a config file, a key file and an epoch file.
package standalone

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/prober/discovery"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// MaxPeers is the longest trust list.
const MaxPeers = 256

// Config is a config file that has been checked.
type Config struct {
	prober.Machine
	Name membership.Name
	// StateDir holds the key and the epoch.
	StateDir string
	// Peers may include this peer itself, so that one list serves every machine.
	Peers []wire.Contact
}

// Load reads a config file. Its error has a line for each mistake, which names the line or the key.
func Load(path string) (*Config, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var file configFile
	var config *Config
	if err = decode(in, &file); err == nil {
		config, err = file.check(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.New(path + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
	}
	return config, nil
}

type mistakes []error

func (m *mistakes) add(key string, err error) {
	if err != nil {
		*m = append(*m, fmt.Errorf("%s: %w", key, err))
	}
}

func (f *configFile) check(dir string) (*Config, error) {
	c := &Config{Machine: prober.DefaultMachine(), Name: f.Name, StateDir: beside(dir, f.StateDir)}
	c.Listen, c.HTTPAddress = cmp.Or(f.Listen, c.Listen), cmp.Or(f.HTTPAddress, c.HTTPAddress)
	override(&c.MDNS, f.MDNS)
	var m mistakes
	m.add("name", checkName(f.Name))
	m.add("listen", checkListen(c.Listen))
	m.add("httpAddress", checkListen(c.HTTPAddress))
	m.add("advertiseAddress", parseAddress(f.AdvertiseAddress, &c.Advertise))
	m.add("backend.address", parseAddress(f.Backend.Address, &c.BackendAddress))
	if len(f.Peers) > MaxPeers {
		return nil, fmt.Errorf("peers: lists %d, and the most is %d", len(f.Peers), MaxPeers)
	}
	for i, entry := range f.Peers {
		c.Peers = append(c.Peers, entry.check(&m, fmt.Sprintf("peers[%d]", i), c.Peers))
	}
	var err error
	c.Backend, err = f.Backend.config(dir)
	return c, errors.Join(append(m, err)...)
}

func (e peerEntry) check(m *mistakes, at string, earlier []wire.Contact) wire.Contact {
	c := wire.Contact{Name: e.Name, Seeds: wire.NewSeeds(e.Seeds)}
	m.add(at+".name", checkName(e.Name))
	m.add(at+".seeds", checkSeeds(e.Seeds))
	if i := slices.IndexFunc(earlier, func(other wire.Contact) bool { return other.Name == c.Name }); i >= 0 && c.Name.Valid() {
		m.add(at+".name", fmt.Errorf("%s is also the name of peers[%d]", c.Name, i))
	}
	key, err := base64.StdEncoding.DecodeString(e.PublicKey)
	if err != nil || len(key) != len(c.Key) {
		m.add(at+".publicKey", errors.New("want the 44 characters of base64 that 'prober entry' prints on that peer"))
		return c
	}
	c.Key = wire.PublicKey(key)
	if i := slices.IndexFunc(earlier, func(other wire.Contact) bool { return other.Key == c.Key }); i >= 0 {
		m.add(at+".publicKey", fmt.Errorf("peers[%d] has the same key, and one machine would count as two witnesses", i))
	}
	return c
}

func checkName(name membership.Name) error {
	switch {
	case name == "":
		return errors.New("missing")
	case !name.Valid():
		return fmt.Errorf("%.80q is not a peer name: use up to 253 lower-case letters, digits, dashes and dots", name)
	}
	return nil
}

func checkSeeds(seeds []string) error {
	if len(seeds) > discovery.MaxSeeds {
		return fmt.Errorf("lists %d, and the most is %d", len(seeds), discovery.MaxSeeds)
	}
	for _, seed := range seeds {
		if _, _, err := discovery.ParseSeed(seed); err != nil {
			return err
		}
	}
	return nil
}

func checkListen(address string) error {
	host, port, _ := net.SplitHostPort(address)
	_, badPort := strconv.ParseUint(port, 10, 16)
	if _, badHost := netip.ParseAddr(host); badPort != nil || badHost != nil && host != "" && host != "localhost" {
		return fmt.Errorf(`%.80q is not an IP address and a port, such as 192.168.1.20:7947, or a port alone, such as ":7947"`, address)
	}
	return nil
}

func parseAddress(text string, into *netip.Addr) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = netip.ParseAddr(text); err != nil || !wire.Probeable(netip.AddrPortFrom(*into, 1)) {
		return fmt.Errorf("%.80q is not one machine's IP address, without a port", text)
	}
	return nil
}

// beside makes a path relative to the config file, since a service has no useful working directory.
func beside(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Address picks this machine's address on the network that its peers' seeds are on.
func (c *Config) Address() (netip.Addr, error) {
	var known []netip.Addr
	for _, peer := range c.Peers {
		for _, seed := range peer.Seeds.List() {
			if at, err := netip.ParseAddrPort(seed); err == nil {
				known = append(known, at.Addr())
			}
		}
	}
	return discovery.LANAddress(known)
}
