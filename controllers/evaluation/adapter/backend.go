package adapter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/membership"
)

// GPUResource is what NVIDIA's device plugin offers.
const GPUResource corev1.ResourceName = "nvidia.com/gpu"

// NodeChecks are the backend checks that are read from a Node, which a prober has no right to watch.
type NodeChecks struct {
	Conditions []string
	MinGPUs    int64
}

// BindFlags adds the checks' flags.
func (n *NodeChecks) BindFlags(fs *pflag.FlagSet) {
	fs.StringSliceVar(&n.Conditions, "backend-node-conditions", nil, "Node conditions that, when True, make a backend not ready")
	fs.Int64Var(&n.MinGPUs, "backend-min-allocatable-gpus", 0, "fewest allocatable "+string(GPUResource)+" of a ready backend; 0 does not check")
}

// Validate names a flag whose value is invalid.
func (n NodeChecks) Validate() error {
	switch {
	case n.MinGPUs < 0:
		return errors.New("--backend-min-allocatable-gpus must not be negative")
	case n.checksCondition(corev1.NodeReady) || n.checksCondition(v1alpha1.NodeConditionReachable):
		return errors.New("--backend-node-conditions must name problems, which are True when something is wrong")
	}
	return nil
}

func (n NodeChecks) checksCondition(conditionType corev1.NodeConditionType) bool {
	return slices.ContainsFunc(n.Conditions, func(name string) bool { return strings.EqualFold(name, string(conditionType)) })
}

// findProblem returns the zero Finding if the Node passes every check.
func (n NodeChecks) findProblem(node *corev1.Node) evaluator.Finding {
	for _, c := range node.Status.Conditions {
		if c.Status == corev1.ConditionTrue && n.checksCondition(c.Type) {
			return evaluator.Finding{Reason: v1alpha1.ReasonNodeProblem, Message: fmt.Sprintf("The Node has the condition %q.", c.Type)}
		}
	}
	if gpus := node.Status.Allocatable[GPUResource]; gpus.Value() < n.MinGPUs {
		return evaluator.Finding{Reason: v1alpha1.ReasonTooFewGPUs, Message: fmt.Sprintf("The Node offers %d of %d GPUs.", gpus.Value(), n.MinGPUs)}
	}
	return evaluator.Finding{}
}

// newBackendCondition takes a nil node for an external peer.
func (n NodeChecks) newBackendCondition(node *corev1.Node, status *evaluator.Status) metav1.Condition {
	finding := n.getBackendFinding(node, status)
	condition := convert.NewCondition(v1alpha1.ConditionBackendReady, finding.Reason == v1alpha1.ReasonChecksPass, finding)
	switch finding.Reason {
	case v1alpha1.ReasonNoChecks, v1alpha1.ReasonBackendUnknown, v1alpha1.ReasonPeerNotActive, v1alpha1.ReasonUnrecognizedState:
		condition.Status = metav1.ConditionUnknown
	}
	return condition
}

func (n NodeChecks) getBackendFinding(node *corev1.Node, status *evaluator.Status) evaluator.Finding {
	// During a prober fault the last signed result stays valid, so that the Node's backend labels do not change.
	if status.HasNodeFault() {
		return evaluator.Finding{Reason: v1alpha1.ReasonPeerNotActive, Message: "Nothing current is known of its backend."}
	}
	if node != nil {
		if problem := n.findProblem(node); problem.Reason != "" {
			return problem
		}
	}
	switch backend := status.Backend; backend.State {
	case membership.BackendNone:
		if node == nil || len(n.Conditions) == 0 && n.MinGPUs == 0 {
			return evaluator.Finding{Reason: v1alpha1.ReasonNoChecks, Message: "No backend check is configured."}
		}
		fallthrough
	case membership.BackendReady:
		return evaluator.Finding{Reason: v1alpha1.ReasonChecksPass, Message: "Every backend check passes."}
	case membership.BackendDegraded:
		return evaluator.Finding{Reason: v1alpha1.ReasonBackendDegraded, Message: backend.Message}
	case membership.BackendOffline:
		return evaluator.Finding{Reason: v1alpha1.ReasonBackendOffline, Message: backend.Message}
	case membership.BackendUnknown:
		return evaluator.Finding{Reason: v1alpha1.ReasonBackendUnknown, Message: "Its checks have not reported yet."}
	}
	return evaluator.Finding{Reason: v1alpha1.ReasonUnrecognizedState, Message: fmt.Sprintf("It reports the state %q, which this controller does not know.", status.Backend.State)}
}
