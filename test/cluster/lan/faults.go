//go:build linux

package lan

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

const noFaults = `
flush ruleset
add table bridge lan
add chain bridge lan faults { type filter hook forward priority 0; }`

// Inject adds a fault, which is in force when it returns. A fault that it refuses changes nothing.
func (l *LAN) Inject(ctx context.Context, f fault.Fault) error {
	if f.StopsAPI {
		return errors.New("a bare LAN has no API to stop")
	}
	if len(f.NodeFaults) > 0 {
		return errors.New("a bare LAN has no Kubernetes nodes to inject NodeFaults into")
	}
	frozen, err := l.lookup(f.Frozen)
	if err != nil {
		return err
	}
	if err := l.applyDrops(ctx, "", f.Drops); err != nil {
		return err
	}
	for _, h := range frozen {
		if err := h.cgroup.freeze(ctx); err != nil {
			return fmt.Errorf("freezing %s: %w", h.Name, err)
		}
	}
	return nil
}

// ReplaceDrops replaces the drops of all earlier faults in one transaction.
func (l *LAN) ReplaceDrops(ctx context.Context, drops []fault.Drop) error {
	return l.applyDrops(ctx, noFaults, drops)
}

// applyDrops runs preamble and adds one rule for each drop, as one nftables transaction.
func (l *LAN) applyDrops(ctx context.Context, preamble string, drops []fault.Drop) error {
	rules := []string{preamble}
	for _, d := range drops {
		match, err := l.match(d)
		if err != nil {
			return err
		}
		rules = append(rules, "add rule bridge lan faults "+match+" drop")
	}
	return l.hub.run(ctx, strings.Join(rules, "\n"), "nft", "-f", "-")
}

// Heal ends every fault.
func (l *LAN) Heal(ctx context.Context) error {
	err := l.hub.run(ctx, noFaults, "nft", "-f", "-")
	for _, h := range l.hosts {
		err = errors.Join(err, h.cgroup.thaw(h.cgroup.Freezer))
	}
	return err
}

// match renders d as an nftables expression.
func (l *LAN) match(d fault.Drop) (string, error) {
	if d.PassPercent < 0 || d.PassPercent > 100 {
		return "", fmt.Errorf("a loss of %d%%: want 0 to 100", 100-d.PassPercent)
	}
	from, fromErr := l.ports("iifname", d.From)
	to, toErr := l.ports("oifname", d.To)
	terms := []string{from, to}
	if api := l.Host(fault.ControlPlane); d.SparesAPI && api != nil {
		terms = append(terms, "iifname != "+api.port, "oifname != "+api.port)
	}
	if d.UDPPort != 0 {
		terms = append(terms, fmt.Sprintf("udp dport %d", d.UDPPort))
	} else if !d.DropsNeighbours {
		terms = append(terms, "meta protocol { ip, ip6 } meta l4proto != ipv6-icmp")
	}
	if d.LargerThan != 0 {
		terms = append(terms, fmt.Sprintf("meta length > %d", d.LargerThan))
	}
	if d.PassPercent != 0 {
		terms = append(terms, fmt.Sprintf("numgen random mod 100 > %d", d.PassPercent-1))
	}
	return strings.Join(terms, " "), errors.Join(fromErr, toErr)
}

func (l *LAN) ports(key string, names []string) (string, error) {
	hosts, err := l.lookup(names)
	if len(hosts) == 0 {
		return "", err
	}
	var ports []string
	for _, h := range hosts {
		ports = append(ports, h.port)
	}
	return fmt.Sprintf("%s { %s }", key, strings.Join(ports, ", ")), nil
}

func (l *LAN) lookup(names []string) ([]*Host, error) {
	var hosts []*Host
	for _, name := range names {
		h := l.Host(name)
		if h == nil {
			return nil, fmt.Errorf("no host is named %q", name)
		}
		hosts = append(hosts, h)
	}
	return hosts, nil
}
