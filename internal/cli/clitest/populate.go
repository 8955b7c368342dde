package clitest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/nodestate"
	"github.com/peerwatch/peerwatch/test/local"
)

// Workstation is a typical backend.
var Workstation = membership.Backend{
	State:  membership.BackendReady,
	GPUs:   []membership.GPU{{Name: "NVIDIA RTX 4090", Count: 2, MemoryMiB: 24564}},
	Models: []string{"llama3.3:70b", "qwen2.5-coder:32b", "nomic-embed-text:latest"},
}

// Names returns prefix1 to prefixN.
func Names(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i+1)
	}
	return names
}

// Populate fills the cluster with more peers than one machine can run, gpu-1 to
// gpu-N with 5 witnesses each. They are copies of what the manager stored for
// a live peer and a dead one, so their sizes are real. Nothing runs afterwards.
func (r *Rig) Populate(n int, dead ...string) {
	live, gone := r.captureTemplates()
	names := Names("gpu-", n)
	var writes errgroup.Group
	writes.SetLimit(8)
	for i, name := range names {
		model := live
		if slices.Contains(dead, name) {
			model = gone
		}
		node, peer := newNode(name), model.peer.DeepCopy()
		node.Labels, node.Spec = model.node.Labels, model.node.Spec
		peer.ObjectMeta, peer.Spec.NodeName = metav1.ObjectMeta{Name: name, OwnerReferences: peer.OwnerReferences}, name
		objects := []client.Object{newPod(cluster.Prober, name), peer}
		peer.Status.Witnesses, peer.Status.Targets = nil, nil
		for _, step := range []int{1, n/9 + 1, n/4 + 1, n/3 + 2, n/2 + 3} {
			witness, target, o := live.peer.Status.Witnesses[0], live.peer.Status.Witnesses[0], model.observation.DeepCopy()
			witness.Name, target.Name = names[(i+step)%n], names[(i+n-step)%n]
			peer.Status.Witnesses, peer.Status.Targets = append(peer.Status.Witnesses, witness), append(peer.Status.Targets, target)
			o.Spec.Observer, o.Spec.Target = v1alpha1.PeerName(witness.Name), v1alpha1.PeerName(name)
			o.ObjectMeta = metav1.ObjectMeta{Name: o.Spec.ObjectName(), OwnerReferences: o.OwnerReferences}
			if !slices.Contains(dead, witness.Name) {
				objects = append(objects, o)
			}
		}
		writes.Go(func() error { return r.Client.Create(r.Ctx, node) })
		for _, object := range objects {
			writes.Go(func() error { return r.store(object) })
		}
	}
	r.Expect(writes.Wait()).To(gomega.Succeed())
	r.Lease("manager", 3600)
}

// ApplyNodeStates gives every Node the marks that its Peer calls for, as the manager would.
func (r *Rig) ApplyNodeStates() {
	var nodes corev1.NodeList
	r.Expect(r.Client.List(r.Ctx, &nodes)).To(gomega.Succeed())
	var writes errgroup.Group
	writes.SetLimit(8)
	for _, node := range nodes.Items {
		writes.Go(func() error {
			peer, err := r.Peer(r.Ctx, node.Name)
			if err != nil {
				return err
			}
			due := nodestate.GetDesired(&peer.Status, &corev1.Node{})
			_, err = due.ApplyLabelsAndTaint(r.Ctx, r.Client, r.Client, &node)
			return errors.Join(err, due.SetCondition(r.Ctx, r.Client, &node))
		})
	}
	r.Expect(writes.Wait()).To(gomega.Succeed())
}

type template struct {
	node        *corev1.Node
	peer        *v1alpha1.Peer
	observation *v1alpha1.PeerObservation
}

func (r *Rig) captureTemplates() (live, dead template) {
	names := Names("specimen-", 6)
	r.Start(names)
	take := func(name string, state report.LinkState) template {
		s := template{node: &corev1.Node{}}
		r.Eventually(func(g gomega.Gomega) {
			why := JSON[report.Why](r, "why", name)
			g.Expect(why.Inbound).To(gomega.HaveEach(gomega.HaveField("State", state)))
			g.Expect(why.Backend).NotTo(gomega.Equal(string(membership.BackendNone)))
			var list v1alpha1.PeerObservationList
			g.Expect(r.Client.List(r.Ctx, &list, client.MatchingFields{"spec.target": name})).To(gomega.Succeed())
			var counted []v1alpha1.PeerObservation
			g.Expect(list.Items).To(gomega.ContainElement(gomega.HaveField("Status.Reason", "Accepted"), &counted))
			s.observation = &counted[0]
			s.observation.Spec.Carrier, s.observation.Spec.ChainDepth, s.observation.Spec.Route = "", 0, v1alpha1.Route(membership.RouteDirect)
			s.peer, _ = r.Peer(r.Ctx, name)
			g.Expect(r.Client.Get(r.Ctx, client.ObjectKey{Name: name}, s.node)).To(gomega.Succeed())
		}).Should(gomega.Succeed())
		return s
	}
	r.SetBackend(names[0], Workstation)
	live = take(names[0], report.Works)
	r.Break(PowerOff(names[0]))
	r.WaitForNodeState(names[0], local.Unreachable)
	dead = take(names[0], report.Silent)
	r.empty()
	return live, dead
}
