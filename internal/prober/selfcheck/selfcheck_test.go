package selfcheck

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
)

var (
	firstAddress, secondAddress = netip.MustParseAddrPort("10.43.0.7:7948"), netip.MustParseAddrPort("10.43.0.8:7948")
	errUnavailable              = errors.New("unavailable")
)

const controlAddress = "10.43.0.1:443"

// fakeNetwork has one Service, and forwards the connections to one address.
type fakeNetwork struct {
	service, forwarded netip.AddrPort
	forwardsControl    bool
	apiErr             error
	lookupCount        int
	// stalls holds how long each of the next connections is delayed beyond its timeout.
	stalls []time.Duration
}

func (n *fakeNetwork) newCheck() *ClusterIPCheck {
	return &ClusterIPCheck{
		GetAddress: func(context.Context) (netip.AddrPort, error) {
			n.lookupCount++
			return n.service, n.apiErr
		},
		ControlAddress: controlAddress,
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			if (address == n.forwarded.String() || address == controlAddress && n.forwardsControl) && len(n.stalls) == 0 {
				conn, _ := net.Pipe()
				return conn, nil
			}
			<-ctx.Done()
			if len(n.stalls) > 0 {
				time.Sleep(n.stalls[0])
				n.stalls = n.stalls[1:]
			}
			return nil, ctx.Err()
		},
	}
}

func TestClusterIPCheck(t *testing.T) {
	for name, test := range map[string]struct {
		change   func(*fakeNetwork)
		expected []membership.CheckResult
	}{
		"the API server is down": {func(n *fakeNetwork) { n.apiErr = errUnavailable }, []membership.CheckResult{membership.CheckPassed}},
		"the rules are flushed":  {func(n *fakeNetwork) { n.forwarded = netip.AddrPort{} }, []membership.CheckResult{membership.CheckFailed, membership.CheckFailed}},
		"the rules are flushed, and the API server is down": {
			func(n *fakeNetwork) { *n = fakeNetwork{apiErr: errUnavailable} }, []membership.CheckResult{membership.CheckFailed},
		},
		"only the prober's port is filtered": {
			func(n *fakeNetwork) { n.forwarded, n.forwardsControl = netip.AddrPort{}, true }, []membership.CheckResult{membership.CheckUnknown, membership.CheckUnknown},
		},
		"the Service is deleted": {func(n *fakeNetwork) { *n = fakeNetwork{} }, []membership.CheckResult{membership.CheckUnknown, membership.CheckUnknown}},
		"the Service is recreated": {
			func(n *fakeNetwork) { n.service, n.forwarded = secondAddress, secondAddress }, []membership.CheckResult{membership.CheckUnknown, membership.CheckPassed},
		},
		"the process is stalled": {
			func(n *fakeNetwork) {
				n.stalls = []time.Duration{time.Second, time.Second, time.Second, time.Second, time.Second, time.Second, 0, 0}
			}, []membership.CheckResult{membership.CheckPassed},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, network := NewWithT(t), &fakeNetwork{service: firstAddress, forwarded: firstAddress}
				check := network.newCheck()
				g.Expect(check.Check(t.Context())).To(Equal(membership.CheckPassed))
				test.change(network)
				for _, expected := range test.expected {
					g.Expect(check.Check(t.Context())).To(Equal(expected))
				}
			})
		})
	}
}

func TestAClusterIPThatNeverWorkedIsUnknownAndReadOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, network := NewWithT(t), &fakeNetwork{service: firstAddress}
		ctx, cancel := context.WithTimeout(t.Context(), 10*lookupInterval)
		defer cancel()
		var results []membership.CheckResult
		Run(ctx, 4*time.Second, network.newCheck().Check, func(result membership.CheckResult) { results = append(results, result) })
		g.Expect(results).To(HaveEach(membership.CheckUnknown))
		g.Expect(network.lookupCount).To(BeNumerically("~", 10, 1))
	})
}

func TestDNSCheckFailsOnlyAfterEveryAttempt(t *testing.T) {
	for failureCount, expected := range map[int]membership.CheckResult{maxAttempts - 1: membership.CheckPassed, maxAttempts: membership.CheckFailed} {
		synctest.Test(t, func(t *testing.T) {
			check := NewDNSCheck(func(context.Context, string, string) ([]netip.Addr, error) {
				if failureCount--; failureCount >= 0 {
					return nil, errUnavailable
				}
				return []netip.Addr{firstAddress.Addr()}, nil
			}, "kubernetes.default")
			NewWithT(t).Expect(check(t.Context())).To(Equal(expected))
		})
	}
}

func TestAServiceThatIsRecreatedDuringAnAPIOutageIsReadAgainRightAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, network := NewWithT(t), &fakeNetwork{service: firstAddress, forwarded: firstAddress}
		check := network.newCheck()
		g.Expect(check.Check(t.Context())).To(Equal(membership.CheckPassed))
		*network = fakeNetwork{service: secondAddress, forwarded: secondAddress, apiErr: errUnavailable}
		check.Check(t.Context())
		network.apiErr, network.forwardsControl = nil, true
		g.Expect(check.Check(t.Context())).To(Equal(membership.CheckUnknown))
		g.Expect(check.Check(t.Context())).To(Equal(membership.CheckPassed))
	})
}
