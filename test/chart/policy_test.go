package chart

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/chart/admissioncheck"
)

var refusedByPolicy = MatchError(ContainSubstring("ValidatingAdmissionPolicy 'peerwatch-prober'"))

var _ = Describe("The admission policy", Ordered, ContinueOnFailure, func() {
	var own, other, longest admissioncheck.Objects
	var prober client.Client

	BeforeAll(func() {
		kubectl("apply", "--kustomize", inCheckout("config/rbac"))
		kubectl("apply", "--kustomize", inCheckout("config/admission"))
		// One name begins with the other, as its objects' names do.
		own, other, longest = store("gpu"), store("gpu.lan"), store(strings.Repeat("n", 234)+"."+strings.Repeat("n", 18))
		prober = proberOn("gpu")
		Eventually(admissioncheck.Forbidden(server.Client, own, other)["patch another's Peer"]).WithArguments(ctx, prober).Should(refusedByPolicy)
	})

	It("leaves an administrator free to make every write that is tried here", func() {
		for what, write := range admissioncheck.Forbidden(server.Client, own, other) {
			Expect(write(ctx, server.Client)).To(Succeed(), what)
		}
	})

	It("allows a prober its own writes, whatever the length of its node's name", func() {
		for _, objects := range []admissioncheck.Objects{own, longest} {
			c := proberOn(objects.Peer.Name)
			for what, write := range admissioncheck.Allowed(objects, other) {
				Expect(write(ctx, c)).To(Succeed(), what)
			}
		}
	})

	It("refuses the rest, together with RBAC", func() {
		for what, write := range admissioncheck.Forbidden(server.Client, own, other) {
			Expect(write(ctx, prober)).To(MatchError(apierrors.IsForbidden, "IsForbidden"), what)
		}
	})

	It("refuses a token that names no node", func() {
		unbound := as(&corev1.Pod{Namespace: "peerwatch", Spec: corev1.PodSpec{ServiceAccountName: "peerwatch-prober"}})
		for what, write := range admissioncheck.Allowed(own, other) {
			Expect(write(ctx, unbound)).To(MatchError(ContainSubstring("must be bound to a pod on a node")), what)
		}
	})

	It("lets a prober write beside the operator's fields, and never change them", func() {
		marked := store("marked")
		patch := func(c client.Client, body string) error {
			return c.Patch(ctx, marked.Peer.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(body)))
		}
		Expect(patch(server.Client, `{"metadata":{"labels":{"rack":"a"},"annotations":{"note":"b"},"finalizers":["example.com/c"]},
			"spec":{"override":{"mode":"OutOfService","reason":"fan"}}}`)).To(Succeed())
		c := proberOn("marked")
		Expect(patch(c, `{"spec":{"heartbeat":"AAAA"}}`)).To(Succeed())
		for _, body := range []string{
			`{"spec":{"override":null}}`, `{"spec":{"override":{"expiresAt":"2020-01-01T00:00:00Z"}}}`,
			`{"metadata":{"labels":null}}`, `{"metadata":{"annotations":null}}`, `{"metadata":{"finalizers":null}}`,
		} {
			Expect(patch(c, body)).To(refusedByPolicy, body)
		}
	})

	It("keeps a Node from taking over an external peer of its name", func() {
		outside := &v1alpha1.Peer{Name: "laptop"}
		outside.Spec.External = &v1alpha1.External{PublicKey: make([]byte, 32)}
		Expect(server.Client.Create(ctx, outside)).To(Succeed())
		changed := outside.DeepCopy()
		changed.Spec.External.PublicKey[0] = 1
		Expect(proberOn("laptop").Patch(ctx, changed, client.MergeFrom(outside))).To(refusedByPolicy)
	})

	It("lets the controller withdraw, restore and mark evicted pods, and change nothing else", func() {
		manager := as(&corev1.Pod{Namespace: "peerwatch", Spec: corev1.PodSpec{ServiceAccountName: "peerwatch-manager"}})
		const (
			ready, notReady = `{"type":"Ready","status":"True"}`, `{"type":"Ready","status":"False"}`
			containersReady = `{"type":"ContainersReady","status":"True"}`
			withdraw        = notReady + `,{"type":"peerwatch.io/Reachable","status":"False"}`
			release         = `{"type":"peerwatch.io/Reachable","$patch":"delete"}`
		)
		setConditions := func(conditions string) string { return `{"status":{"conditions":[` + conditions + `]}}` }
		patchPod := func(labels map[string]string, deleted bool, initialConditions, body string) error {
			pod := &corev1.Pod{
				Namespace: "default", GenerateName: "work-", Labels: labels,
				Spec: corev1.PodSpec{NodeName: "gpu", Containers: []corev1.Container{{Name: "work", Image: "none"}}},
			}
			Expect(server.Client.Create(ctx, pod)).To(Succeed())
			Expect(server.Client.Status().Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, []byte(setConditions(initialConditions))))).To(Succeed())
			if deleted {
				Expect(server.Client.Delete(ctx, pod)).To(Succeed())
			}
			return manager.Status().Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, []byte(body)))
		}
		refused := MatchError(ContainSubstring("ValidatingAdmissionPolicy 'peerwatch-manager'"))
		optedIn := map[string]string{v1alpha1.LabelEvict: "true"}
		Eventually(func() error { return patchPod(nil, true, ready, setConditions(notReady)) }).Should(refused)

		Expect(patchPod(nil, false, ready, setConditions(withdraw))).To(Succeed())
		Expect(patchPod(nil, false, withdraw, setConditions(release))).To(Succeed())
		Expect(patchPod(nil, false, withdraw+","+containersReady, setConditions(release+","+ready))).To(Succeed())
		Expect(patchPod(optedIn, true, ready, setConditions(notReady))).To(Succeed())

		Expect(patchPod(optedIn, false, ready, setConditions(notReady))).To(refused, "not evicted")
		Expect(patchPod(map[string]string{v1alpha1.LabelServiceFailover: "false"}, false, ready, setConditions(withdraw))).To(refused, "opted out")
		Expect(patchPod(nil, false, notReady, setConditions(withdraw))).To(refused, "not Ready")
		Expect(patchPod(nil, false, notReady+","+containersReady, setConditions(ready))).To(refused, "not withdrawn")
		Expect(patchPod(nil, false, withdraw, setConditions(release+","+ready))).To(refused, "containers not ready")
		Expect(patchPod(nil, false, ready, setConditions(withdraw+","+containersReady))).To(refused, "another condition")
		for _, fields := range []string{
			`"metadata":{"labels":{"app":"bank"}},"status":{`, `"metadata":{"annotations":{"a":"b"}},"status":{`, `"metadata":{"finalizers":["a.io/b"]},"status":{`,
			`"status":{"podIP":"10.0.0.1",`, `"status":{"phase":"Succeeded",`, `"status":{"message":"text",`,
		} {
			Expect(patchPod(nil, false, ready, `{`+fields+`"conditions":[`+withdraw+`]}}`)).To(refused, fields)
		}
	})

	It("refuses the rest by itself, when RBAC allows everything", func() {
		kubectl("create", "clusterrolebinding", "too-much", "--clusterrole=cluster-admin", "--serviceaccount=peerwatch:peerwatch-prober")
		Eventually(prober.List).WithArguments(ctx, &corev1.SecretList{}).Should(Succeed())
		for what, write := range admissioncheck.Forbidden(server.Client, own, other) {
			Expect(write(ctx, prober)).To(refusedByPolicy, what)
		}
		for what, write := range admissioncheck.Forbidden(server.Client, other, own) {
			Expect(write(ctx, proberOn("gpu.lan"))).To(refusedByPolicy, what)
		}
		Expect(prober.DeleteAllOf(ctx, &v1alpha1.PeerObservation{})).To(refusedByPolicy)
	})
})

// store creates what a node's prober would have. Nothing here reads the signed bytes.
func store(node string) admissioncheck.Objects {
	peer := &v1alpha1.Peer{
		Name: node, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node, UID: "node", Controller: new(true)}},
		Spec: v1alpha1.PeerSpec{NodeName: node, Endpoint: "10.42.0.1:7947", EndpointEpoch: 1, PublicKey: make([]byte, 32), Announcement: []byte("signed")},
	}
	Expect(server.Client.Create(ctx, peer)).To(Succeed())
	observation := &v1alpha1.PeerObservation{Spec: v1alpha1.PeerObservationSpec{
		Observer: v1alpha1.PeerName(node), Target: "third", ObserverEpoch: 1, TargetEpoch: 1, Nonce: "0123456789abcdef",
		ReportedAt: metav1.Now(), DirectStatus: "REACHABLE", Route: "Direct", Report: []byte("signed"),
	}}
	observation.Name, observation.OwnerReferences = observation.Spec.ObjectName(), admissioncheck.OwnedBy(peer)
	Expect(server.Client.Create(ctx, observation)).To(Succeed())
	return admissioncheck.Objects{Peer: peer, Observation: observation}
}

func proberOn(node string) client.Client {
	pod := &corev1.Pod{
		Namespace: "peerwatch", Name: "prober-" + rand.String(8),
		Spec: corev1.PodSpec{NodeName: node, ServiceAccountName: "peerwatch-prober", Containers: []corev1.Container{{Name: "prober", Image: "none"}}},
	}
	Expect(server.Client.Create(ctx, pod)).To(Succeed())
	return as(pod)
}

func as(pod *corev1.Pod) client.Client {
	return must(admissioncheck.As(server.Config, must(admissioncheck.Token(ctx, server.Client, pod))))
}
