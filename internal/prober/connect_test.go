package prober

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
)

func TestCheckTCP(t *testing.T) {
	serve := func(handler http.HandlerFunc) net.Listener {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.Listener
	}
	respondAs := func(name string) net.Listener {
		return serve(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set(peerHeader, name) })
	}
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	unregistered := New(detector.DefaultConfig(), nil, nil, false, nil)
	unregistered.EnableTCPCheck(TCPCheck{NodeName: "target"})
	frozen, closed := listen(), listen()

	for name, row := range map[string]struct {
		listener net.Listener
		expected membership.TCPResult
	}{
		"the target":             {respondAs("target"), membership.TCPResponded},
		"a prober with no epoch": {serve(unregistered.Handler(frozen.Addr()).ServeHTTP), membership.TCPNotRegistered},
		"another prober":         {respondAs("other"), membership.TCPUnknown},
		"a proxy":                {serve(http.NotFound), membership.TCPUnknown},
		"a frozen process":       {frozen, membership.TCPAccepted},
		"no process":             {closed, membership.TCPRefused},
	} {
		_ = closed.Close()
		g, accepted := NewWithT(t), false
		result := checkTCP(t.Context(), "target", row.listener.Addr().(*net.TCPAddr).AddrPort(), func() { accepted = true })
		g.Expect(result).To(Equal(row.expected), name)
		g.Expect(accepted).To(Equal(row.expected != membership.TCPRefused), name)
	}
}
