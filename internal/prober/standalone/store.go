package standalone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// Store is a machine's own files. It has no controller to follow and nowhere to write reports.
type Store struct {
	config *Config
	identity
	epoch membership.Epoch
	log   *slog.Logger
}

// Open reads the machine's key, and makes one on the first run.
func Open(config *Config, log *slog.Logger) (*Store, error) {
	id, err := ensureKey(config.StateDir, time.Now())
	if err != nil {
		return nil, err
	}
	return &Store{config: config, identity: id, log: log}, config.checkOwnEntry(id.key.Public())
}

// CheckKey finds what Open would refuse, and writes nothing. Having no key yet is no fault.
func (c *Config) CheckKey() error {
	id, err := readKey(c.StateDir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	return c.checkOwnEntry(id.key.Public())
}

// checkOwnEntry catches a shared list under which the others would ignore this machine.
func (c *Config) checkOwnEntry(own wire.PublicKey) error {
	for i, peer := range c.Peers {
		switch {
		case peer.Name == c.Name && peer.Key != own:
			return fmt.Errorf("peers[%d].publicKey: this machine is %s, and its key in %s is %s", i, c.Name, c.StateDir, encodeKey(own))
		case peer.Name != c.Name && peer.Key == own:
			return fmt.Errorf("peers[%d].name: %s has this machine's key, and this machine is %s", i, peer.Name, c.Name)
		}
	}
	return nil
}

// Others is the trust list without this machine.
func (c *Config) Others() []wire.Contact {
	return slices.DeleteFunc(slices.Clone(c.Peers), func(peer wire.Contact) bool { return peer.Name == c.Name })
}

// Announce stores the next epoch before anything is signed under it.
func (s *Store) Announce(context.Context, netip.AddrPort) (wire.ID, wire.Signer, error) {
	epoch, err := s.nextEpoch(time.Now())
	if err != nil {
		return wire.ID{}, nil, prober.NewFatal(err)
	}
	return wire.ID{Name: s.config.Name, Epoch: epoch}, s.key, nil
}

// Trusted returns the other peers of the config file.
func (s *Store) Trusted() []wire.Contact { return s.config.Others() }

// Follow has no assignment to pass on, and never loses the epoch.
func (*Store) Follow(ctx context.Context, _ wire.ID, _ prober.Follower) error {
	<-ctx.Done()
	return ctx.Err()
}

// Write is not called, since a detector writes only under an assignment.
func (*Store) Write(context.Context, detector.Write) error { return errors.ErrUnsupported }

// Lookup knows no peer beyond the trust list.
func (*Store) Lookup(context.Context, membership.Name) (*wire.Contact, error) { return nil, nil }
