//go:build linux && e2e

package e2e

import (
	"encoding/json"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

const (
	unreachableTaint = v1alpha1.TaintUnreachable + ":NoSchedule"
	// quiet outlasts a verification and the settling of reports, after which a wrong verdict would have come.
	quiet = 6 * time.Second
)

func (l *lab) changesTo(name, text string) []change {
	return l.since(l.began, func(c change) bool { return c.name == name && strings.Contains(c.to, text) })
}

// awaitChange returns when, after the fault, a node's marks or verdict first held this text.
func (l *lab) awaitChange(name, text string) time.Time {
	GinkgoHelper()
	Eventually(l.changesTo).WithArguments(name, text).WithTimeout(3*time.Minute).ShouldNot(BeEmpty(), "%s: %s", name, text)
	at := l.changesTo(name, text)[0].at
	measured(name+" "+text, at.Sub(l.began))
	return at
}

func (l *lab) awaitReason(name string, reason v1alpha1.Reason) {
	GinkgoHelper()
	Eventually(func() string { return l.peer(name).Status.Reason }).Should(BeEquivalentTo(reason), name)
}

// waitForDemotion waits for the taint, and then for the reason, which a verification may refine.
func (l *lab) waitForDemotion(reason v1alpha1.Reason, names ...string) {
	GinkgoHelper()
	for _, name := range names {
		l.awaitChange(name, unreachableTaint)
		Expect(l.node(name).Labels).To(HaveKeyWithValue(v1alpha1.LabelReady, "false"))
		l.awaitReason(name, reason)
	}
}

// awaitLinks waits until each node's LinksHealthy has this reason.
func (l *lab) awaitLinks(reason v1alpha1.Reason, names ...string) {
	GinkgoHelper()
	for _, name := range names {
		Eventually(func() string { return condition(l.peer(name), v1alpha1.ConditionLinksHealthy).Reason }).Should(BeEquivalentTo(reason), name)
	}
	measured("LinksHealthy=False, "+string(reason), time.Since(l.began))
}

// awaitCause waits until `kubectl peers why` names this cause.
func (l *lab) awaitCause(name, kind string) {
	GinkgoHelper()
	Eventually(func() (string, error) {
		var why struct{ Cause struct{ Kind string } }
		out, err := l.plugin("why", name, "--output=json")
		if err == nil {
			err = json.Unmarshal([]byte(out), &why)
		}
		return why.Cause.Kind, err
	}).WithPolling(time.Second).Should(Equal(kind))
}

func (l *lab) awaitEvent(reason string) {
	GinkgoHelper()
	Eventually(func() []corev1.Event {
		var events corev1.EventList
		Expect(l.api.List(ctx, &events, client.MatchingFields{"reason": reason})).To(Succeed())
		return events.Items
	}).ShouldNot(BeEmpty(), reason)
}

// neverInactive lets a whole dead hold pass.
func (l *lab) neverInactive(name string) {
	GinkgoHelper()
	time.Sleep(time.Until(l.changesTo(name, "Peer SUSPECT")[0].at.Add(shortHold + quiet)))
	Expect(l.changesTo(name, "INACTIVE")).To(BeEmpty())
	Expect(l.peer(name).Status.Hold).To(BeNil())
}
