package main

import (
	"context"
	"net"
	"net/netip"

	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/prober/cluster"
	"github.com/peerwatch/peerwatch/internal/prober/selfcheck"
)

func startSelfChecks(ctx context.Context, o *options, store *cluster.Store, p *prober.Prober) {
	interval := o.detector.ConnectInterval
	if interval == 0 {
		return
	}
	if o.serviceNamespace != "" {
		check := &selfcheck.ClusterIPCheck{
			GetAddress: func(ctx context.Context) (netip.AddrPort, error) {
				return store.GetServiceAddress(ctx, o.serviceNamespace)
			},
			ControlAddress: store.GetAPIAddress(),
			Dial:           (&net.Dialer{KeepAlive: -1}).DialContext,
		}
		go selfcheck.Run(ctx, interval, check.Check, p.SetClusterIPResult)
	}
	if o.dnsName != "" {
		go selfcheck.Run(ctx, selfcheck.DNSIntervalFactor*interval, selfcheck.NewDNSCheck(net.DefaultResolver.LookupNetIP, o.dnsName), p.SetDNSResult)
	}
}
