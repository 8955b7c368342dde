package cli_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/peerwatch/peerwatch/internal/cli"
	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/cli/report"
)

var everyReader = [][]string{{}, {"--watch"}, {"why", "n1"}, {"matrix"}, {"doctor"}, {"ui"}, {"release", "n1"}}

// through returns the flag for reaching the API server through a proxy that edits requests and responses.
func through(r *clitest.Rig, in func(*http.Request), out func(*http.Response)) (flag string, _ *httptest.Server) {
	api, err := url.Parse(r.Config.Host)
	r.Expect(err).NotTo(HaveOccurred())
	transport, err := rest.TransportFor(r.Config)
	r.Expect(err).NotTo(HaveOccurred())
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1,
		Rewrite:        func(p *httputil.ProxyRequest) { p.SetURL(api); in(p.Out) },
		ModifyResponse: func(response *http.Response) error { out(response); return nil },
		ErrorHandler:   func(http.ResponseWriter, *http.Request, error) {},
	})
	r.T.Cleanup(proxy.Close)
	path := r.T.TempDir() + "/kubeconfig"
	r.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: proxy.URL}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, path)).To(Succeed())
	return "--kubeconfig=" + path, proxy
}

func TestEachFailureHasAOneLineCause(t *testing.T) {
	r := clitest.New(t)
	// The real API server answers for a group that it does not serve.
	noCRDs, _ := through(r, func(q *http.Request) { q.URL.Path = strings.Replace(q.URL.Path, "peerwatch.io", "absent.example", 1) }, func(*http.Response) {})
	gone, proxy := through(r, func(*http.Request) {}, func(*http.Response) {})
	proxy.Close()
	for flag, cause := range map[string]string{
		noCRDs: "peerwatch is not installed in this cluster", gone: "cannot reach the API server at " + proxy.URL, r.User("nobody"): "missing rights: peers.peerwatch.io",
	} {
		for _, args := range everyReader {
			r.Refuses(r.Run(append([]string{flag}, args...)...), cause)
		}
	}
	r.Refuses(r.Run(noCRDs, "enroll", "studio", "--public-key", key(1)), "peerwatch is not installed")
	r.Expect(r.Run(noCRDs, "cleanup").Status).To(BeZero(), "it is for after an uninstall")
	r.Expect(r.Run(gone, "version", "--client")).To(Equal(clitest.Result{Out: "plugin:  dev\n"}))

	r.Node("bare")
	r.Expect(r.Run("enroll", "studio", "--public-key", key(1)).Status).To(BeZero())
	for cause, args := range map[string][]string{
		`there is no peer "studoi"; the nearest names are studio`: {"why", "studoi"},
		"the Node bare has no Peer":                               {"why", "bare"},
		`"Studio" is not a peer name`:                             {"why", "Studio"},
		`"\x1b[2J/.." is not a peer name`:                         {"release", "\x1b[2J/.."},
		"why takes one peer's name, and got 0":                    {"why"},
		`did you mean "doctor"?`:                                  {"docter"},
		"run 'kubectl peers why NAME'":                            {"studio"},
		"use one of json, yaml":                                   {"matrix", "-o", "wide"},
		`context "absent" does not exist`:                         {"--context", "absent"},
	} {
		r.Refuses(r.Run(args...), cause)
	}
}

func TestNarrowRightsGetWhatTheyMayRead(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	viewer := r.User("viewer", rbacv1.PolicyRule{APIGroups: []string{"peerwatch.io"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}})
	r.Eventually(func() clitest.Result { return r.Run(viewer) }).Should(And(
		HaveField("Out", MatchRegexp(`n1 +ACTIVE .* unknown\n`)),
		HaveField("Err", And(ContainSubstring("warning: Could not read Nodes: missing rights"), Not(ContainSubstring("No controller")))),
	))
	r.Expect(r.Run(viewer, "why", "n1")).To(And(HaveField("Status", 0), HaveField("Out", ContainSubstring("n2 -> n1"))))
	r.Expect(r.Run(viewer, "doctor")).To(And(HaveField("Status", 1), HaveField("Out", And(
		MatchRegexp("problem +policy +Not checked"), MatchRegexp("problem +rollout +Not checked"), MatchRegexp("problem +workloads +Not fully checked")))))
	r.Refuses(r.Run(viewer, "hold", "n1", "--reason", "why not"), "missing rights")
	r.Refuses(r.Run(viewer, "cleanup"), "cannot tell whether a controller is running")
}

func TestAgesFollowTheAPIServersClock(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	const ahead = 24 * time.Hour
	tomorrow, _ := through(r, func(*http.Request) {}, func(response *http.Response) {
		response.Header.Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
	})
	r.Eventually(func() []report.Row { return clitest.JSON[report.Table](r, tomorrow).Peers }).Should(
		HaveEach(HaveField("EvidenceAgeSeconds", HaveValue(BeNumerically("~", ahead.Seconds(), 600)))))
	r.Expect(r.Run(tomorrow, "hold", "n1", "--reason", "test", "--for", "1h").Status).To(BeZero())
	r.Expect(r.Peer(r.Ctx, "n1")).To(HaveField("Spec.Override.ExpiresAt.Time", BeTemporally("~", time.Now().Add(ahead+time.Hour), 10*time.Minute)))
}

func TestCompletion(t *testing.T) {
	r := clitest.New(t)
	for i, name := range []string{"studio", "stove", "desk"} {
		r.Expect(r.Run("enroll", name, "--public-key", key(byte(i))).Status).To(BeZero())
	}
	complete := func(args ...string) string {
		streams, _, out, _ := genericiooptions.NewTestIOStreams()
		r.Expect(cli.Run(r.Ctx, append([]string{"/bin/kubectl_complete-peers", "--kubeconfig", r.Kubeconfig}, args...), streams)).To(BeZero())
		return out.String()
	}
	r.Expect(complete("why", "st")).To(Equal("stove\nstudio\n:4\n"))
	r.Expect(complete("why", "desk", "")).To(Equal(":4\n"))
	r.Expect(complete("matrix", "stove", "")).To(Equal("desk\nstudio\n:4\n"))
	r.Expect(complete("doc")).To(HavePrefix("doctor\t"))
	r.Expect(complete("-o", "")).To(Equal("json\nyaml\nwide\n:4\n"))
	r.Expect(complete("--context", "")).To(Equal("envtest\n:4\n"))
}

func TestWatchSaysWhenItLosesTheAPIServer(t *testing.T) {
	r := clitest.New(t)
	flag, proxy := through(r, func(*http.Request) {}, func(*http.Response) {})
	watch := r.Begin(flag, "--watch")
	r.Eventually(watch.Out).Should(gbytes.Say("TIME"))
	r.Expect(proxy.Config.Close()).To(Succeed())
	r.Eventually(watch.Err).Should(gbytes.Say("warning: Could not read .*Peers.*: cannot reach the API server"))
}
