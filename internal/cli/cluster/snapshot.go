package cluster

import (
	"bytes"
	"context"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// Part is one kind of thing that a command reads.
type Part string

// The parts, named as they read in a sentence.
const (
	Peers        Part = "Peers"
	Observations Part = "PeerObservations"
	Nodes        Part = "Nodes"
	Pods         Part = "peerwatch's pods"
	DaemonSets   Part = "peerwatch's DaemonSets"
	Leases       Part = "the controller's Lease"
	Policies     Part = "admission policies"
	Workloads    Part = "the pods on the Node"
	Events       Part = "Events"
	Revisions    Part = "peerwatch's ControllerRevisions and ReplicaSets"
	PodTemplates Part = "the cluster's workloads"
)

// Snapshot is what was read. Whatever a command did not ask for is empty.
type Snapshot struct {
	// Now is the API server's time.
	Now          time.Time
	Peers        []*v1alpha1.Peer
	Observations []*v1alpha1.PeerObservation
	Nodes        []*corev1.Node
	Pods         []*corev1.Pod
	DaemonSets   []*appsv1.DaemonSet
	Leases       []*coordinationv1.Lease
	Policies     []*admissionv1.ValidatingAdmissionPolicy
	Bindings     []*admissionv1.ValidatingAdmissionPolicyBinding
	// Workloads are pods that opt in to eviction.
	Workloads []*corev1.Pod
	Events    []*corev1.Event
	// ControllerRevisions and ReplicaSets hold the templates of the probers and the manager.
	ControllerRevisions []*appsv1.ControllerRevision
	ReplicaSets         []*appsv1.ReplicaSet
	PodTemplates        []PodTemplate
	// WithdrawnPods are read with PodTemplates. Each is namespace/name.
	WithdrawnPods []string
	// Gaps says why a part could not be read. A user with narrow rights still gets the rest.
	Gaps map[Part]error
}

// Query reads one part. It returns a function that stores the result.
type Query struct {
	part Part
	read func(context.Context, *Client) (func(*Snapshot), error)
}

// Read runs the queries at the same time. It fails only if the first one does.
func (c *Client) Read(ctx context.Context, queries ...Query) (*Snapshot, error) {
	stores, errs := make([]func(*Snapshot), len(queries)), make([]error, len(queries))
	var running sync.WaitGroup
	for i, query := range queries {
		running.Go(func() { stores[i], errs[i] = query.read(ctx, c) })
	}
	running.Wait()
	s := &Snapshot{Now: c.Now(), Gaps: map[Part]error{}}
	for i, query := range queries {
		if errs[i] != nil {
			s.Gaps[query.part] = errs[i]
		} else {
			stores[i](s)
		}
	}
	return s, errs[0]
}

// Written is when the API server stored the last change to an object's spec.
// The times inside a spec come from its writer's clock, which may be weeks off.
func Written(object metav1.Object) time.Time {
	latest := object.GetCreationTimestamp().Time
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(latest) && ownsSpec(entry) {
			latest = entry.Time.Time
		}
	}
	return latest
}

// ownsSpec leaves out whoever only added a label or an annotation.
func ownsSpec(entry metav1.ManagedFieldsEntry) bool {
	return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec"`))
}
