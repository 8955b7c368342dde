//go:build e2e

package ui_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/withdrawal"
)

func drawn(name string) string { return `#mesh [data-peer="` + name + `"] .shape` }

func TestThePageFollowsAFaultAndItsEnd(t *testing.T) {
	r := clitest.New(t)
	r.Start([]string{"desk", "gpu-1", "gpu-2"})
	link, session := serve(r)
	b := launch(r)
	b.open(link.String())
	b.count("#mesh .shape.ready").Should(Equal(3))
	b.count("#mesh .link.works .head").Should(Equal(6))
	r.Expect(eval[string](b, "location.href")).NotTo(ContainSubstring("token"))
	outline := func() string {
		return eval[string](b, `document.querySelector('`+drawn("gpu-2")+` .outline').getAttribute('d')`)
	}
	healthy := outline()

	r.Break(clitest.Fault{Drop: func(p clitest.Packet) bool { return p.To == "gpu-2" }})
	b.count(drawn("gpu-2") + ".suspect").Should(Equal(1))
	b.count("#mesh .link.silent:not(.discounted)").Should(Equal(2))
	r.Expect(outline()).NotTo(Equal(healthy), "the shape tells the state too")
	b.text("#transitions").Should(ContainSubstring("ACTIVE to SUSPECT"))
	b.text("#peers li").Should(HavePrefix("gpu-2"))
	b.photograph("3")

	b.click(drawn("gpu-2"))
	b.text("#why").Should(And(ContainSubstring("gpu-2 is SUSPECT (ReceivesNothing)"), ContainSubstring("drops traffic on the way in")))
	r.Break(clitest.Fault{})
	b.text("#why").Should(ContainSubstring("gpu-2 is ACTIVE (Proven) and ready"))
	b.do("Page.reload", nil)
	b.text("#why").Should(ContainSubstring("gpu-2 is ACTIVE"), "a reload keeps the token and the choice")
	b.resize(420, 900)
	b.Eventually(func() int { return eval[int](b, "document.documentElement.scrollWidth") }).Should(Equal(420))
	b.photograph("3-narrow")
	b.do("Input.dispatchKeyEvent", params{"type": "keyDown", "key": "Escape"})
	b.count("#overview:not([hidden])").Should(Equal(1))

	r.Stop()
	r.Lease("", 1)
	b.text("#warnings").Should(ContainSubstring("No controller is running"))
	r.Expect(b.complaints).To(BeEmpty())
	session.Interrupt()
	b.text("#warnings").Should(ContainSubstring("kubectl peers ui has stopped"))
}

func TestTextFromPeersStaysText(t *testing.T) {
	r := clitest.New(t)
	r.Start([]string{"n1", "n2"})
	r.Stop()
	r.Poison("n2")
	link, _ := serve(r)
	b := launch(r)
	b.open(link.String())
	b.text("#peers").Should(ContainSubstring(clitest.Markup))
	b.text("#transitions").Should(And(ContainSubstring(clitest.Markup), ContainSubstring("<i>Reason</i>")))
	b.click(drawn("n2"))
	b.text("#why").Should(And(ContainSubstring(clitest.Markup), MatchRegexp(`Models: .*<script>`), MatchRegexp(`holds it in service: "<img`)))
	b.count("main img, main script, main i").Should(BeZero())
	r.Expect(eval[string](b, "typeof window.hacked")).To(Equal("undefined"))
	r.Expect(b.complaints).To(BeEmpty())
	r.Expect(eval[bool](b, "(document.body.innerHTML = '<i></i>', true)")).To(BeFalse(), "the browser itself refuses markup")
}

func TestServicesSectionListsWithdrawnAndKeptPods(t *testing.T) {
	r := clitest.New(t)
	r.Start([]string{"n1", "n2"})
	r.Stop() // the manager would overwrite status.serviceFailover
	setStatus := func(status *v1alpha1.ServiceFailover) {
		peer, err := r.Peer(r.Ctx, "n2")
		r.Expect(err).NotTo(HaveOccurred())
		peer.Status.ServiceFailover = status
		r.Expect(r.Client.Status().Update(r.Ctx, peer)).To(Succeed())
	}
	setStatus(&v1alpha1.ServiceFailover{
		Withdrawn: []string{"default/web-7d9c6b5f4-2xkqp", "models/llama-server-6f8b9c7d5-h7wzn"},
		Kept: []v1alpha1.KeptPod{
			{Pod: "default/db-0", Reason: string(v1alpha1.ReasonLastEndpoint)},
			{Pod: "default/web-7d9c6b5f4-9mfrt", Reason: string(v1alpha1.ReasonNeededByDrain)},
			{Pod: "models/embedder-5c7f8d9b6-q4vls", Reason: string(v1alpha1.ReasonNeededByDrain)},
		},
	})
	link, _ := serve(r)
	b := launch(r)
	b.open(link.String())
	b.click(drawn("n2"))
	const section = "#why section.services"
	b.text(section).Should(And(
		HavePrefix("SERVICES"),
		ContainSubstring("Withdrawn from their Services: default/web-7d9c6b5f4-2xkqp, models/llama-server-6f8b9c7d5-h7wzn."),
		ContainSubstring("Kept (LastEndpoint), because "+withdrawal.Explanations[v1alpha1.ReasonLastEndpoint]+": default/db-0."),
		ContainSubstring("Kept (NeededByDrain), because "+withdrawal.Explanations[v1alpha1.ReasonNeededByDrain]+
			": default/web-7d9c6b5f4-9mfrt, models/embedder-5c7f8d9b6-q4vls.")))
	r.Expect(eval[bool](b, `(document.querySelector('`+section+`').scrollIntoView({block: 'end'}), true)`)).To(BeTrue())
	b.photograph("services")

	setStatus(&v1alpha1.ServiceFailover{
		Withdrawn: []string{clitest.Markup},
		Kept:      []v1alpha1.KeptPod{{Pod: clitest.Markup, Reason: "<i>Reason</i>"}},
	})
	b.text(section).Should(And(
		ContainSubstring("Withdrawn from their Services: "+clitest.Markup), ContainSubstring("Kept (<i>Reason</i>): "+clitest.Markup)))
	b.count("main img, main script, main i").Should(BeZero())
	r.Expect(eval[string](b, "typeof window.hacked")).To(Equal("undefined"))

	setStatus(nil)
	b.text("#why").Should(And(ContainSubstring("n2 is"), Not(ContainSubstring("SERVICES"))))
	r.Expect(b.complaints).To(BeEmpty())
}

func TestWithoutTheTokenThePageShowsNothing(t *testing.T) {
	r := clitest.New(t)
	r.Start([]string{"n1"})
	link, _ := serve(r)
	b := launch(r)
	b.open("http://" + link.Host)
	b.text("#warnings").Should(ContainSubstring("Open the whole link"))
	b.count("[data-peer]").Should(BeZero())
	b.open(link.String())
	b.text("#peers").Should(HavePrefix("n1"))
}

// This one makes docs/images/ui.png, so it probes at the default pace.
func TestSeveralFaultsAtOnce(t *testing.T) {
	r := clitest.New(t)
	r.Probing = detector.DefaultConfig()
	names := append(clitest.Names("gpu-", 5), "desk", "server")
	r.Start(names)
	for _, name := range names[:5] {
		r.SetBackend(name, clitest.Workstation)
	}
	link, _ := serve(r)
	b := launch(r)
	b.open(link.String())
	r.Expect(r.Run("hold", "gpu-5", "--reason", "driver upgrade", "--for", "2h").Status).To(BeZero())
	lossy := func(p clitest.Packet) bool { return p.Touches("desk") && rand.IntN(100) < 20 }
	r.Break(clitest.Fault{Drop: lossy})
	b.count(drawn("desk") + ".degraded").Should(Equal(1))
	r.Break(clitest.Fault{Drop: func(p clitest.Packet) bool { return lossy(p) || p.Touches("gpu-3") }})
	b.text("#peers").Should(MatchRegexp(`\Agpu-3\s+Isolated\s+desk\s+LossyLinks\s.*\s+gpu-5\s+Held out of service`))
	b.count("#mesh .link.unknown").Should(BeZero())
	b.photograph("7")
	b.click(drawn("gpu-3"))
	b.text("#why").Should(And(ContainSubstring("Its pod network is down"), Not(ContainSubstring("A verification is open"))))
	b.photograph("7-why")
	r.Expect(b.complaints).To(BeEmpty())
}

func TestTwoHundredPeers(t *testing.T) {
	r := clitest.New(t)
	r.Populate(200, "gpu-17", "gpu-120", "gpu-121")
	link, _ := serve(r)
	b := launch(r)
	b.open(link.String())
	b.count("#mesh .peer").Should(Equal(200))
	b.text("#tally").Should(MatchRegexp(`3\s+suspect\s+197\s+ready`))
	b.text("#peers li").Should(HavePrefix("gpu-17"))
	b.photograph("200")

	b.click("#search")
	b.do("Input.insertText", params{"text": "GPU-199"})
	b.count("#peers button").Should(Equal(1))
	b.click("#peers button")
	b.text("#why").Should(ContainSubstring("gpu-199 is ACTIVE"))
	b.count("#mesh .link.lit").Should(Equal(10))
	b.click(drawn("gpu-17"))
	b.text("#why").Should(ContainSubstring("gpu-17 is SUSPECT"))
	b.photograph("200-why")
	r.Expect(b.complaints).To(BeEmpty())
}
