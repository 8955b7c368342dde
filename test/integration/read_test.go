package integration

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/nodestate"
)

// How a Node looks: its state label, its ready label and its taint.
const (
	unmarked    = ""
	ready       = "ACTIVE true"
	unproven    = "ACTIVE false"
	proberFault = "SUSPECT true"
	suspect     = "SUSPECT false peerwatch.io/unreachable:NoSchedule"
	inactive    = "INACTIVE false peerwatch.io/unreachable:NoSchedule"
)

func lookOf(n *corev1.Node) string {
	m, taint := nodestate.GetCurrent(n), ""
	if m.Taint != nil {
		taint = m.Taint.ToString()
	}
	return strings.TrimSpace(m.Labels[v1alpha1.LabelState] + " " + m.Labels[v1alpha1.LabelReady] + " " + taint)
}

func node(name string) (*corev1.Node, error) {
	n := &corev1.Node{}
	return n, api.Get(ctx, client.ObjectKey{Name: name}, n)
}

func look(name string) (string, error) {
	n, err := node(name)
	return lookOf(n), err
}

func awaitLook(expected string, nodes ...string) {
	GinkgoHelper()
	for _, name := range nodes {
		Eventually(look).WithArguments(name).Should(Equal(expected), name)
	}
}

func peer(name string) (*v1alpha1.Peer, error) { return cluster.Peer(ctx, name) }

func awaitPeer(name string, expected ...types.GomegaMatcher) {
	GinkgoHelper()
	Eventually(peer).WithArguments(name).Should(And(expected...), name)
}

// awaitProven takes all the nodes of a cluster, and waits until each is proven by every other.
func awaitProven(nodes ...string) {
	GinkgoHelper()
	for _, name := range nodes {
		awaitPeer(name, HaveField("Status.Tally", fmt.Sprintf("%d/%[1]d", len(nodes)-1)))
	}
	awaitLook(ready, nodes...)
}

func haveCondition(kind string, status metav1.ConditionStatus, reason string) types.GomegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", kind), HaveField("Status", status), HaveField("Reason", reason))))
}

func observations(selectors ...client.ListOption) ([]v1alpha1.PeerObservation, error) {
	var list v1alpha1.PeerObservationList
	err := api.List(ctx, &list, selectors...)
	return list.Items, err
}

// events returns the type, reason and note of each Event about an object.
func events(kind, name string) (told []string, _ error) {
	var list eventsv1.EventList
	err := api.List(ctx, &list, client.MatchingFields{"regarding.kind": kind, "regarding.name": name})
	for _, e := range list.Items {
		told = append(told, e.Type+" "+e.Reason+": "+e.Note)
	}
	return told, err
}

func get(url string) (string, error) {
	response, err := (&http.Client{Timeout: 30 * time.Second}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func metric(url, series string) (float64, error) {
	text, err := get(url + "/metrics")
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%s has no series %s", url, series)
	}
	return strconv.ParseFloat(match[1], 64)
}

func dropped(node, reason string) (float64, error) {
	return metric(probers[node].URL(), `peerwatch_prober_packets_dropped_total{reason="`+reason+`"}`)
}
