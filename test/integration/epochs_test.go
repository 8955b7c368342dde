package integration

import (
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	proberstore "github.com/peerwatch/peerwatch/internal/prober/cluster"
	"github.com/peerwatch/peerwatch/internal/wire"
)

var _ = Describe("Two writers racing for an epoch", func() {
	It("leave exactly one winner per epoch", func() {
		const rounds = 3
		Expect(cluster.AddNode(ctx, "a")).To(Succeed())
		config := must(clientcmd.BuildConfigFromFlags("", asProber))
		config.QPS = -1
		var writes, conflicts atomic.Int32
		stored, both := watchAll(&v1alpha1.PeerList{}, peer), make(chan struct{})
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return startLine{next, &writes, &conflicts, both} })

		type win struct {
			epoch int64
			key   wire.PublicKey
		}
		wins := make(chan win, 2*rounds)
		for range rounds {
			var writers sync.WaitGroup
			writes.Store(0)
			for port := range uint16(2) {
				writer := must(proberstore.New(config, "a", slog.New(slog.DiscardHandler)))
				writers.Go(func() {
					defer GinkgoRecover()
					id, key, err := writer.Announce(ctx, netip.AddrPortFrom(netip.IPv6Loopback(), port+1))
					Expect(err).NotTo(HaveOccurred())
					wins <- win{int64(id.Epoch), key.Public()}
				})
			}
			writers.Wait()
		}
		close(wins)

		Expect(conflicts.Load()).To(BeNumerically(">=", rounds), "each round must be a true race")
		versions := slices.CompactFunc(stored.of("a"), func(a, b *v1alpha1.Peer) bool { return a.Generation == b.Generation })
		winners := map[int64]wire.PublicKey{}
		for w := range wins {
			winners[w.epoch] = w.key
		}
		Expect(winners).To(HaveLen(2 * rounds))
		Expect(versions).To(HaveLen(2 * rounds))
		for i, version := range versions {
			Expect(version.Spec.EndpointEpoch).To(BeEquivalentTo(i + 1))
			Expect(wire.PublicKey(version.Spec.PublicKey)).To(Equal(winners[version.Spec.EndpointEpoch]))
		}
	})
})

// startLine holds each round's first write until the second comes, so that both writers have read the same epoch.
type startLine struct {
	http.RoundTripper
	writes, conflicts *atomic.Int32
	both              chan struct{}
}

func (s startLine) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		switch s.writes.Add(1) {
		case 1:
			<-s.both
		case 2:
			s.both <- struct{}{}
		}
	}
	response, err := s.RoundTripper.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusConflict {
		s.conflicts.Add(1)
	}
	return response, err
}
