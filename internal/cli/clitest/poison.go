package clitest

import (
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// Markup would run in a page that took it for HTML. Hostile would also clear a terminal and forge a line.
const (
	Markup  = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`
	Hostile = "\x1b[2J\x1b]0;title\a\u009b31m\r\nforged " + Markup + "\u202e"
)

// Poison puts hostile text in every field of a peer that takes it. The manager, which would clean some, must be stopped.
func (r *Rig) Poison(name string) {
	peer, err := r.Peer(r.Ctx, name)
	r.Expect(err).NotTo(gomega.HaveOccurred())
	peer.Spec.Override = &v1alpha1.Override{Mode: v1alpha1.InService, Reason: Markup + "\u202e"}
	r.Expect(r.Client.Update(r.Ctx, peer)).To(gomega.Succeed())
	peer.Status.Reason, peer.Status.Message = Hostile, Hostile
	peer.Status.Backend = &v1alpha1.Backend{
		State: "\x1b[31m<b>", Message: Hostile, Summary: Hostile, Models: []string{Hostile}, GPUs: []v1alpha1.GPU{{Name: Hostile, Count: 1}},
	}
	r.Expect(r.Client.Status().Update(r.Ctx, peer)).To(gomega.Succeed())
	r.Create(&corev1.Event{
		Namespace: Namespace, GenerateName: "poison",
		InvolvedObject: corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Peer", Name: name},
		Reason:         "<i>Reason</i>", Message: Hostile,
	})
}
