package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/cluster"
	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

// TestKubelets times peerwatch and stock Kubernetes on the same power cuts. It needs root and dist/peerwatch.tar.
func TestKubelets(t *testing.T) {
	ctx, nodes, k := t.Context(), kubeletNodes, startKubelets(t, cluster.Options{Nodes: kubeletNodes})
	c := k.cluster
	for _, node := range nodes {
		gpus := client.RawPatch(types.MergePatchType, []byte(`{"status":{"capacity":{"`+gpu+`":"8"}}}`))
		check(k.Status().Patch(ctx, &corev1.Node{Name: node}, gpus))
	}
	tb := newTable(t, "On four real kubelets, each trial", "From a fault or a command", "peerwatch", "Stock Kubernetes", "Ratio of medians")
	w, began := watchNodes(t, c.Config()), time.Now()
	k.installChart("--set=backend.minAllocatableGPUs=1")
	tb.row("`helm install` returns; every Node is labelled ready", samples{time.Since(began), w.await(ready, nodes...).Sub(began)}.each(), "", "")

	var taint, stockTaint, replaced, stockReplaced, healed, stockHealed samples
	for i, victim := range nodes[1:] {
		ours, stock, last := "ours-"+victim, "stock-"+victim, i == len(nodes)-2
		k.deploy(ours, victim, true)
		if last { // it takes six minutes
			k.deploy(stock, victim, false)
		}
		settle()
		began = time.Now()
		check(c.Inject(ctx, fault.PowerLoss(victim)))
		taint = append(taint, w.await(tainted, victim).Sub(began))
		replaced = append(replaced, k.awaitPod(ours, func(node string) bool { return node != victim }).Sub(began))
		stockTaint = append(stockTaint, w.await(stockTainted, victim).Sub(began))
		if last {
			stockReplaced = append(stockReplaced, k.awaitPod(stock, func(node string) bool { return node != victim }).Sub(began))
		}
		check(k.Delete(ctx, &appsv1.Deployment{Name: ours, Namespace: metav1.NamespaceDefault}))
		began = time.Now()
		check(c.Heal(ctx))
		healed = append(healed, w.await(ready, victim).Sub(began))
		stockHealed = append(stockHealed, w.await(stockReady, victim).Sub(began))
		t.Log(taint, stockTaint, replaced, stockReplaced, healed, stockHealed)
	}
	tb.row("Power loss to taint", taint.each(), stockTaint.each(), speedup(stockTaint, taint))
	tb.row("Power loss to replacement GPU pod running", replaced.each(), stockReplaced.each(), speedup(stockReplaced, replaced))
	tb.row("Healed to untainted", healed.each(), stockHealed.each(), speedup(stockHealed, healed))
}

var kubeletNodes = []string{"server", "agent-1", "agent-2", "agent-3"}

type kubelets struct {
	t       *testing.T
	cluster *cluster.Cluster
	client.WithWatch
}

// startKubelets runs a cluster that has the image until the test ends.
func startKubelets(t *testing.T, options cluster.Options) kubelets {
	c := must(cluster.Start(t.Context(), options))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.Logs(20))
		}
		check(c.Stop())
	})
	check(c.Import(t.Context(), filepath.Join(apiserver.Root(), "dist", "peerwatch.tar")))
	return kubelets{t, c, must(apiserver.NewClient(c.Config()))}
}

// installChart keeps the manager on the server, so that no power cut costs an election.
func (k kubelets) installChart(args ...string) {
	args = append(args, "--namespace=peerwatch", "--create-namespace", "--set=manager.replicas=1", `--set=manager.nodeSelector.kubernetes\.io/hostname=server`)
	helm := k.cluster.Command(k.t.Context(), "helm", append([]string{"install", "peerwatch", filepath.Join(apiserver.Root(), "charts", "peerwatch")}, args...)...)
	if out, err := helm.CombinedOutput(); err != nil {
		k.t.Fatalf("%v\n%s", err, out)
	}
}

// deploy runs the GPU example on a node, with a pause image for the model server. Unless it opts in, it is a plain Deployment.
func (k kubelets) deploy(name, node string, optsIn bool) {
	d := &appsv1.Deployment{}
	check(yaml.UnmarshalStrict(must(os.ReadFile(filepath.Join(apiserver.Root(), "examples", "gpu-deployment.yaml"))), d))
	pod := &d.Spec.Template
	d.Name, d.Namespace, d.Spec.Selector.MatchLabels["app"], pod.Labels["app"] = name, metav1.NamespaceDefault, name, name
	pod.Spec.Containers[0].Image, pod.Spec.Containers[0].ReadinessProbe = cluster.PauseImage, nil
	affinity := &corev1.NodeAffinity{}
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity}
	for i := range pod.Spec.TopologySpreadConstraints {
		pod.Spec.TopologySpreadConstraints[i].LabelSelector = d.Spec.Selector
	}
	if !optsIn {
		pod.Labels, pod.Annotations, pod.Spec.Tolerations = d.Spec.Selector.MatchLabels, nil, nil
		pod.Spec.TopologySpreadConstraints = nil
	}
	affinity.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: corev1.NodeSelectorTerm{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}}
	until(k.t, node+" can take the pod", func() bool {
		var n corev1.Node
		check(k.Get(k.t.Context(), client.ObjectKey{Name: node}, &n))
		return n.Labels[v1alpha1.LabelBackendReady] == "true"
	})
	check(k.Create(k.t.Context(), d))
	k.awaitPod(name, func(on string) bool { return on == node })
}

// awaitPod returns when a pod of a Deployment runs on a node that suits.
func (k kubelets) awaitPod(name string, suits func(node string) bool) time.Time {
	until(k.t, "a pod of "+name+" runs", func() bool {
		time.Sleep(100 * time.Millisecond)
		var pods corev1.PodList
		check(k.List(k.t.Context(), &pods, client.MatchingLabels{"app": name}))
		return slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning && suits(p.Spec.NodeName) })
	})
	return time.Now()
}
