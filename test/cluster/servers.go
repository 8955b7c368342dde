//go:build linux

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/peerwatch/peerwatch/test/cluster/lan"
)

const etcdPeerPort = 2380

func getAPIURL(host *lan.Host) string {
	return "https://" + netip.AddrPortFrom(host.IPv4, apiPort).String()
}

// getEtcdArgs returns the flags of one member, with the timers that k3s sets.
func getEtcdArgs(member *Node, members []*Node) []string {
	getPeerURL := func(n *Node) string { return "http://" + netip.AddrPortFrom(n.IPv4, etcdPeerPort).String() }
	var initial []string
	for _, n := range members {
		initial = append(initial, n.Name+"="+getPeerURL(n))
	}
	return []string{
		"--name=" + member.Name, "--initial-cluster=" + strings.Join(initial, ","), "--heartbeat-interval=500", "--election-timeout=5000",
		"--listen-peer-urls=" + getPeerURL(member), "--initial-advertise-peer-urls=" + getPeerURL(member),
		"--listen-client-urls=http://" + storeAddress, "--advertise-client-urls=http://" + storeAddress,
	}
}

// ConfigOf is Config for the API server on one of Options.Servers, which works while another is down.
func (c *Cluster) ConfigOf(server string) *rest.Config {
	config := c.Config()
	config.Host = getAPIURL(c.Node(server).Host)
	return config
}

// startControlPlanes lets the first control plane lead the controller manager and the scheduler.
func (c *Cluster) startControlPlanes(ctx context.Context) error {
	var group errgroup.Group
	for _, p := range c.controlPlanes {
		group.Go(func() error { return p.startAPI(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, p := range c.controlPlanes {
		if err := p.startControllers(ctx); err != nil {
			return err
		}
	}
	return nil
}

// SetEtcdLeader moves etcd's leadership to one of Options.Servers.
func (c *Cluster) SetEtcdLeader(ctx context.Context, server string) error {
	// etcd's JSON gateway encodes member IDs as strings.
	type memberStatus struct {
		Header struct {
			MemberID string `json:"member_id"`
		} `json:"header"`
		Leader string `json:"leader"`
	}
	return await(ctx, "etcd's leadership to move to "+server, func(ctx context.Context) error {
		var status memberStatus
		if err := callEtcd(ctx, c.Node(server).Host, "status", struct{}{}, &status); err != nil || status.Leader == status.Header.MemberID {
			return err
		}
		err := fmt.Errorf("the leader is %s", status.Leader)
		for _, p := range c.controlPlanes { // only the leader accepts this
			err = errors.Join(err, callEtcd(ctx, p.host, "transfer-leadership", map[string]string{"targetID": status.Header.MemberID}, &struct{}{}))
		}
		return err
	})
}

func callEtcd[Request, Response any](ctx context.Context, host *lan.Host, method string, request Request, response *Response) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+storeAddress+"/v3/maintenance/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := (&http.Transport{DialContext: host.Dial, DisableKeepAlives: true}).RoundTrip(post)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd on %s answered %s with %s", host.Name, method, reply.Status)
	}
	return json.NewDecoder(reply.Body).Decode(response)
}
