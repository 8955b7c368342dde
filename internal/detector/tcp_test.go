package detector

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

// tcpFixture completes each connection with the result that is set for its target.
type tcpFixture struct {
	*fixture
	Gomega
	results     map[membership.Name]membership.TCPResult
	pending     []Connection
	connections []Connection
}

func newTCPFixture(t *testing.T, initialResults ...membership.TCPResult) *tcpFixture {
	f := &tcpFixture{fixture: newFixture(t, len(initialResults)), Gomega: NewWithT(t), results: map[membership.Name]membership.TCPResult{}}
	for i, result := range initialResults {
		f.results[name(i+1)] = result
	}
	f.self.Connect = func(c Connection) { f.pending = append(f.pending, c) }
	f.advance(3 * time.Second)
	return f
}

func (f *tcpFixture) advance(duration time.Duration) {
	for end := f.now.Add(duration); f.now.Before(end); f.pending = nil {
		f.run(10 * time.Millisecond)
		for _, c := range f.pending {
			result := f.results[c.Target]
			if result != membership.TCPRefused && result != membership.TCPNoReply {
				f.HandleHandshake(f.now, c)
			}
			f.HandleConnectionResult(f.now, c, result)
		}
		f.connections = append(f.connections, f.pending...)
	}
}

// silenceFirstTarget stops n1's UDP answers, and returns the TCP results of the failure reports that follow.
func (f *tcpFixture) silenceFirstTarget(result membership.TCPResult) (reported []membership.TCPResult) {
	f.answering[name(1)], f.results[name(1)] = false, result
	f.advance(5 * time.Second)
	for _, report := range f.takeFailureReports() {
		reported = append(reported, report.TCP)
	}
	return reported
}

const responded, refused, noReply = membership.TCPResponded, membership.TCPRefused, membership.TCPNoReply

func TestFirstFailureReportHasTheTCPResult(t *testing.T) {
	for _, result := range []membership.TCPResult{responded, membership.TCPNotRegistered, membership.TCPAccepted, refused, noReply, membership.TCPUnknown} {
		f := newTCPFixture(t, responded, responded)
		f.Expect(f.silenceFirstTarget(result)).To(HaveExactElements(result))
	}
}

func TestIdleLinkConnectsOnceInEachConnectIntervalAfterItsFirstResponse(t *testing.T) {
	f := newTCPFixture(t, responded, noReply)
	f.advance(time.Minute)
	counts := map[membership.Name]int{}
	for _, c := range f.connections {
		counts[c.Target]++
	}
	f.Expect(counts).To(Equal(map[membership.Name]int{name(1): 15, name(2): 7}))
}

func TestNodeThatDiesAfterItsProberIsReportedAgain(t *testing.T) {
	f := newTCPFixture(t, responded, responded)
	f.silenceFirstTarget(refused)
	f.Expect(f.silenceFirstTarget(noReply)).To(HaveExactElements(noReply))
}

func TestRefusalFromAFirewallIsNoEvidence(t *testing.T) {
	t.Run("refused from the start", func(t *testing.T) {
		f := newTCPFixture(t, refused)
		f.Expect(f.silenceFirstTarget(refused)).To(HaveExactElements(membership.TCPUnknown))
	})
	t.Run("policy applied after the first responses", func(t *testing.T) {
		f := newTCPFixture(t, responded, responded)
		f.results[name(2)] = refused
		f.Expect(f.silenceFirstTarget(refused)).To(HaveExactElements(membership.TCPUnknown))
	})
	t.Run("one other target is filtered, and another responds", func(t *testing.T) {
		f := newTCPFixture(t, responded, refused, responded)
		f.Expect(f.silenceFirstTarget(refused)).To(HaveExactElements(refused))
	})
}

func TestTargetThatNeverAnsweredIsFilteredIfControlConnectionsFail(t *testing.T) {
	for _, c := range []struct{ target, control, expected membership.TCPResult }{
		{noReply, noReply, membership.TCPFiltered},
		{refused, refused, membership.TCPFiltered},
		{noReply, responded, noReply},
		{refused, responded, refused},
	} {
		f := newTCPFixture(t, responded, responded)
		f.results[name(2)] = c.control
		restarted := f.contact(1)
		restarted.Epoch, restarted.Endpoint = 2, address(9)
		f.Assign(f.now, wire.Assignment{Accepted: 1, Targets: []wire.Contact{restarted, f.contact(2)}})
		f.Expect(f.silenceFirstTarget(c.target)).To(HaveExactElements(c.expected), "%+v", c)
	}
}

func TestConnectionsGoToTheReplacementPod(t *testing.T) {
	f := newTCPFixture(t, responded)
	target := f.contact(1)
	target.PodAddress = address(9).Addr()
	f.Assign(f.now, wire.Assignment{Accepted: 1, Targets: []wire.Contact{target}})
	f.connections = nil
	f.silenceFirstTarget(refused)
	f.Expect(f.connections).To(HaveEach(HaveField("Address", target.PodAddress)))
}

func TestConnectionsKeepTheNewerAddressWhenAnEpochDecreases(t *testing.T) {
	f := newTCPFixture(t, responded)
	restored, moved := f.contact(1), f.contact(1)
	moved.Epoch, moved.Endpoint = 2, address(9)
	for _, target := range []wire.Contact{moved, restored} {
		f.Assign(f.now, wire.Assignment{Accepted: 1, Targets: []wire.Contact{target}})
	}
	f.connections = nil
	f.advance(time.Second)
	f.Expect(f.connections).To(HaveExactElements(HaveField("Address", address(9).Addr())))
}
