package integration

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
	"github.com/peerwatch/peerwatch/test/local"
)

const reachable, timeout = membership.StatusReachable, membership.StatusTimeout

var _ = Describe("A report that must not count", Ordered, ContinueOnFailure, func() {
	var (
		manager *local.Process
		a, b, c *fakeProber
		past    history
	)
	BeforeAll(func() {
		manager = startManager(longReportTimeout)
		all := startFakeProbers("a", "b", "c")
		a, b, c, past = all[0], all[1], all[2], record()
	})
	// fromBoth has both of c's witnesses make a report, which would be a quorum if it were believed.
	fromBoth := func(write func(*fakeProber) v1alpha1.PeerObservationSpec) []v1alpha1.PeerObservationSpec {
		return []v1alpha1.PeerObservationSpec{write(a), write(b)}
	}
	reportSuccess := func(w *fakeProber) v1alpha1.PeerObservationSpec { return w.newSignedReport(c, reachable) }
	reportFailure := func(w *fakeProber) v1alpha1.PeerObservationSpec { return w.newSignedReport(c, timeout) }

	DescribeTable("changes nothing and says why", func(fault membership.Fault, field string, write func(*fakeProber) v1alpha1.PeerObservationSpec) {
		series := `peerwatch_rejections_total{reason="` + string(fault) + `"}`
		counted, verdict, specs := must(metric(managerURL, series)), must(peer("c")).Status, fromBoth(write)
		store(specs...)
		waitForObservationStatus(beRefused(fault, field), specs...)
		Expect(metric(managerURL, series)).To(Equal(counted + 2))
		Expect(peer("c")).To(HaveField("Status", verdict))
		past.expectUntouched("a", "b", "c")
	},
		Entry("replayed", membership.Replayed, "sequence", func(w *fakeProber) v1alpha1.PeerObservationSpec {
			old := reportFailure(w)
			store(reportSuccess(w))
			return old
		}),
		Entry("with a forged signature", membership.BadSignature, "report", func(w *fakeProber) v1alpha1.PeerObservationSpec {
			return c.sign(w.report(c, timeout))
		}),
		Entry("with a forged proof", membership.BadProof, "report", func(w *fakeProber) v1alpha1.PeerObservationSpec {
			r := w.report(c, reachable)
			r.Proof = wire.Seal(w.key, must(wire.Peek[wire.Answer](r.Proof)))
			return w.sign(r)
		}),
		Entry("whose readable fields disagree with its signed bytes", membership.FieldMismatch, "directStatus", func(w *fakeProber) v1alpha1.PeerObservationSpec {
			spec := reportFailure(w)
			spec.DirectStatus = "REACHABLE"
			return spec
		}),
		Entry("stamped ahead of its signer's clock", membership.ClockAhead, "reportedAt", func(w *fakeProber) v1alpha1.PeerObservationSpec {
			r := w.report(c, timeout)
			r.Time += 3600e6
			return w.sign(r)
		}),
		Entry("of an epoch that was never announced", membership.UnknownEpoch, "observerEpoch", func(w *fakeProber) v1alpha1.PeerObservationSpec {
			r := w.report(c, timeout)
			r.Observer.Epoch = 1 << 50
			return w.sign(r)
		}),
	)

	It("is still refused as a replay by a restarted controller", func() {
		old := fromBoth(reportFailure)
		store(fromBoth(reportSuccess)...)
		store(old...)
		waitForObservationStatus(beRefused(membership.Replayed, "sequence"), old...)

		manager.Kill()
		manager = startManager(longReportTimeout)
		Eventually(metric).WithArguments(managerURL, `peerwatch_rejections_total{reason="Replayed"}`).Should(Equal(2.0))
		waitForObservationStatus(beRefused(membership.Replayed, "sequence"), old...)
		past.expectUntouched("a", "b", "c")
	})

	It("loses to a rival with its sequence in either order, and the conflict is counted", func() {
		rivals := func(w *fakeProber) (loser, winner v1alpha1.PeerObservationSpec) {
			r := w.report(c, reachable)
			loser = w.sign(r)
			r.Nonce++
			return loser, w.sign(r)
		}
		aLoser, aWinner := rivals(a)
		bLoser, bWinner := rivals(b)
		store(aLoser, aWinner, bWinner, bLoser)
		waitForObservationStatus(beAccepted(), aWinner)
		waitForObservationStatus(beRefused(membership.Conflict, "sequence"), bLoser)
		Expect(metric(managerURL, "peerwatch_sequence_conflicts_total")).To(Equal(2.0))
	})

	It("is refused under an old epoch, also by a restarted controller", func() {
		old, own := fromBoth(reportFailure), c.newSignedReport(a, timeout)
		c.announce()
		store(slices.Concat(old, []v1alpha1.PeerObservationSpec{own})...)
		waitForObservationStatus(beRefused(membership.SupersededEpoch, "targetEpoch"), old...)
		waitForObservationStatus(beRefused(membership.SupersededEpoch, "observerEpoch"), own)

		manager.Kill()
		manager = startManager(longReportTimeout)
		Eventually(metric).WithArguments(managerURL, `peerwatch_rejections_total{reason="SupersededEpoch"}`).Should(BeNumerically(">=", 3))
		waitForObservationStatus(beRefused(membership.SupersededEpoch, "targetEpoch"), old...)
		past.expectUntouched("a", "b", "c")
	})

	It("would have demoted its target, had it been sound", func() {
		store(a.newSignedReport(b, reachable), b.newSignedReport(a, reachable))
		store(fromBoth(reportFailure)...)
		awaitLook(suspect, "c")
		past.expectUntouched("a", "b")
	})
})

var _ = It("Late reports are remembered as lag by a restarted controller", func() {
	manager := startManager(longReportTimeout)
	all := startFakeProbers("a", "b")
	for i, observer := range all {
		late := observer.report(all[1-i], reachable)
		late.Time -= 20e6
		store(observer.sign(late))
	}
	lagging := HaveField("Status.WriteLagSeconds", BeNumerically(">=", 8))
	awaitPeer("a", lagging)

	manager.Kill()
	startManager(longReportTimeout)
	all[0].announce()
	Expect(peer("a")).To(lagging)
})

var _ = Describe("An announcement", func() {
	It("is not believed in fields that it did not sign", func() {
		startManager(longReportTimeout)
		honest := newFakeProber("a")
		stored := must(peer("a"))
		apply(stored, func() { stored.Spec.EndpointEpoch, stored.Spec.PublicKey = 2, make([]byte, 32) })
		awaitPeer("a", HaveField("Status.Message", ContainSubstring("refused: FieldMismatch: endpointEpoch")))
		key := honest.key.Public()
		Expect(peer("a")).To(And(HaveField("Status.AcceptedEpoch", int64(1)), HaveField("Status.PublicKey", key[:])))
	})
})

var _ = Describe("Observations", func() {
	It("are deleted once they expire or if nobody asked for them, and the state holds", func() {
		startManager(longReportTimeout, "--report-overdue=3s", "--report-ttl=5s")
		a, b := newFakeProber("a"), newFakeProber("b")
		results := watchAll(&v1alpha1.PeerObservationList{}, observation)

		misnamed := &v1alpha1.PeerObservation{Spec: a.newSignedReport(b, timeout)}
		misnamed.Name = "misnamed"
		Expect(api.Create(ctx, misnamed)).To(Succeed())
		ghost := (&fakeProber{id: wire.ID{Name: "ghost", Epoch: 1}, key: wire.NewKey()}).newSignedReport(b, timeout)
		sound := a.newSignedReport(b, reachable)
		store(ghost, sound, b.newSignedReport(a, reachable))
		awaitLook(ready, "a", "b")
		past := record()

		Eventually(observations).Should(BeEmpty())
		past.expectUntouched("a", "b")
		awaitPeer("b", HaveField("Status.Reason", "NoEvidence"), HaveField("Status.Confidence", BeEquivalentTo("0.00")))
		Expect(results.soFar("misnamed")).To(ContainElement(HaveField("Status", beRefused(membership.Invalid, "metadata.name"))))
		Expect(results.soFar(ghost.ObjectName())).To(ContainElement(HaveField("Status", beRefused(membership.UnknownPeer, "report"))))
		Expect(results.soFar(sound.ObjectName())).To(ContainElement(HaveField("Status", beAccepted())))
	})
})
