package integration

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/internal/convert"
	"github.com/peerwatch/peerwatch/test/apiserver"
)

// createSamples creates all of config/samples, and returns it by name.
func createSamples() map[string]*unstructured.Unstructured {
	samples := map[string]*unstructured.Unstructured{}
	for _, file := range must(filepath.Glob(filepath.Join(apiserver.Root(), "config", "samples", "peer*.yaml"))) {
		documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(must(os.ReadFile(file)))))
		for {
			object := &unstructured.Unstructured{}
			err := documents.Decode(object)
			if errors.Is(err, io.EOF) {
				break
			}
			Expect(err).NotTo(HaveOccurred(), file)
			Expect(api.Create(ctx, object, client.FieldValidation("Strict"))).To(Succeed(), file)
			samples[object.GetName()] = object
		}
	}
	return samples
}

// Three of the samples, and a key that none has.
const inside, external, otherKey = "gpu-1", "workstation", `"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="`

var report = (&v1alpha1.PeerObservationSpec{Observer: "gpu-1", Target: "gpu-2"}).ObjectName()

// tryMerge merges JSON fields into an object's spec or status, without storing the result.
func tryMerge(object *unstructured.Unstructured, part, fields string) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"`+part+`":{`+fields+`}}`))
	if part == "status" {
		return api.Status().Patch(ctx, object.DeepCopy(), patch, client.DryRunAll)
	}
	return api.Patch(ctx, object.DeepCopy(), patch, client.DryRunAll)
}

var _ = Describe("The schema", Ordered, ContinueOnFailure, func() {
	var samples map[string]*unstructured.Unstructured
	BeforeAll(func() { samples = createSamples() })

	try := func(name, part, fields string) error { return tryMerge(samples[name], part, fields) }
	describe := func(_, fields, field string) string { return field + " in " + fields[:min(len(fields), 100)] }

	It("accepts the samples, which cover every directStatus and route", func() {
		Expect(len(samples)).To(BeNumerically(">=", 10))
		all := must(observations())
		for _, status := range []v1alpha1.DirectStatus{"REACHABLE", "DEGRADED", "TIMEOUT", "UNREACHABLE", "SUSPECT", "STALE", "UNKNOWN"} {
			Expect(all).To(ContainElement(HaveField("Spec.DirectStatus", status)))
		}
		for _, route := range []v1alpha1.Route{"Direct", "Relay", "Discovered", "StaticSeed", "Gossip"} {
			Expect(all).To(ContainElement(HaveField("Spec.Route", route)))
		}
		for _, o := range all {
			Expect(o.Name).To(Equal(o.Spec.ObjectName()))
			Expect(convert.CheckObservation(o.Spec)).To(Succeed())
		}
		Expect(convert.CheckAnnouncement(must(peer(inside)).Spec)).To(Succeed())
	})

	It("accepts the next epoch with a new key and endpoint, and an override under the same one", func() {
		Expect(try(inside, "spec", `"endpointEpoch":3,"endpoint":"[fd00::9]:1","publicKey":`+otherKey)).To(Succeed())
		Expect(try(inside, "spec", `"override":{"mode":"InService","reason":"why","expiresAt":"2030-01-01T00:00:00.5+14:00"}`)).To(Succeed())
		Expect(try(inside, "status", `"hold":{"since":"2030-01-01T00:00:00Z","servedSeconds":0,"totalSeconds":90}`)).To(Succeed())
	})

	DescribeTable("refuses", func(name, fields, field string) {
		Expect(try(name, "spec", fields)).To(And(MatchError(apierrors.IsInvalid, "IsInvalid"), MatchError(ContainSubstring("spec."+field))))
	}, describe,
		Entry(nil, inside, `"endpointEpoch":1`, "endpointEpoch"),
		Entry(nil, inside, `"endpointEpoch":4`, "endpointEpoch"),
		Entry(nil, inside, `"endpointEpoch":0`, "endpointEpoch"),
		Entry(nil, inside, `"endpoint":"10.0.0.9:1"`, "endpoint"),
		Entry(nil, inside, `"publicKey":`+otherKey, "publicKey"),
		Entry(nil, inside, `"endpointEpoch":null`, "endpointEpoch"),
		Entry(nil, inside, `"endpoint":null`, "endpointEpoch"),
		Entry(nil, inside, `"publicKey":null`, "endpointEpoch"),
		Entry(nil, inside, `"announcement":null`, "endpointEpoch"),
		Entry(nil, inside, `"endpointEpoch":null,"endpoint":null,"publicKey":null,"announcement":null`, "endpointEpoch"),
		Entry(nil, inside, `"nodeName":null,"endpointEpoch":null,"endpoint":null,"publicKey":null,"announcement":null,"external":{"publicKey":`+otherKey+`}`, "nodeName"),
		Entry(nil, inside, `"nodeName":"gpu-2"`, "nodeName"),
		Entry(nil, inside, `"external":{"publicKey":`+otherKey+`}`, "nodeName"),
		Entry(nil, inside, `"endpointEpoch":3,"endpoint":"gpu-1:7947"`, "endpoint"),
		Entry(nil, inside, `"endpointEpoch":3,"publicKey":"AAAA"`, "publicKey"),
		Entry(nil, inside, `"heartbeat":"`+strings.Repeat("A", 4100)+`"`, "heartbeat"),
		Entry(nil, inside, `"override":{"mode":"Off","reason":"why"}`, "override.mode"),
		Entry(nil, inside, `"override":{"mode":"InService"}`, "override.reason"),
		Entry(nil, inside, `"override":{"mode":"InService","reason":"\u001b[2J"}`, "override.reason"),
		Entry(nil, external, `"endpointEpoch":1`, "endpointEpoch"),
		Entry(nil, external, `"external":{"seeds":["no-port"]}`, "external.seeds"),
		Entry(nil, report, `"directStatus":"reachable"`, "directStatus"),
		Entry(nil, report, `"route":"Pigeon"`, "route"),
		Entry(nil, report, `"route":"Gossip"`, "carrier"),
		Entry(nil, report, `"route":"Gossip","carrier":"gpu-3","chainDepth":1`, "carrier"),
		Entry(nil, report, `"chainDepth":1`, "chainDepth"),
		Entry(nil, report, `"chainDepth":3`, "chainDepth"),
		Entry(nil, report, `"observer":"gpu-3"`, "observer"),
		Entry(nil, report, `"target":"gpu-3"`, "target"),
		Entry(nil, report, `"target":"GPU_2"`, "target"),
		Entry(nil, report, `"targetEpoch":0`, "targetEpoch"),
		Entry(nil, report, `"sequence":-1`, "sequence"),
		Entry(nil, report, `"nonce":"7"`, "nonce"),
		Entry(nil, report, `"lossPercent":101`, "lossPercent"),
		Entry(nil, report, `"report":null`, "report"),
	)

	It("refuses a peer that observes itself", func() {
		o := must(observation(report))
		own := &v1alpha1.PeerObservation{Spec: o.Spec}
		own.Name, own.Spec.Target = "own", o.Spec.Observer
		Expect(api.Create(ctx, own)).To(MatchError(ContainSubstring("spec.target: Invalid value")))
	})

	It("takes names of 253 characters, wherever the cut in an object's name falls", func() {
		for _, long := range []string{strings.Repeat("a.", 126) + "a", "a" + strings.Repeat("a.", 125) + "aa", "a" + strings.Repeat("a-", 125) + "aa"} {
			o := &v1alpha1.PeerObservation{Spec: must(observation(report)).Spec}
			o.Spec.Observer, o.Spec.Target = v1alpha1.PeerName(long), v1alpha1.PeerName("b"+long[1:])
			o.Name = o.Spec.ObjectName()
			Expect(api.Create(ctx, o, client.DryRunAll)).To(Succeed())
			o.Spec.Target += "a"
			Expect(api.Create(ctx, o, client.DryRunAll)).To(MatchError(ContainSubstring("spec.target: Too long")))
		}
	})

	It("selects by observer and target, and prints the claim", func() {
		Expect(kubectl("get", "pwo", "--field-selector=spec.observer=gpu-1,spec.target=gpu-2", "-o=wide")).To(MatchRegexp(
			`^NAME +OBSERVER +TARGET +STATUS +ROUTE +CONFIDENCE +REASON +REPORTED +RTT-US +LOSS-%\n\S+ +gpu-1 +gpu-2 +REACHABLE +Direct .* 240 *\n$`))
	})

	It("explains every field", func() {
		for path, field := range schemaFields() {
			Expect(field.Description).NotTo(BeEmpty(), path)
		}
		Eventually(kubectl).WithArguments("explain", "pwo.spec.directStatus").Should(And(ContainSubstring("ENUM:"), ContainSubstring("vote for")))
		Eventually(kubectl).WithArguments("explain", "pwp.spec.endpointEpoch").Should(ContainSubstring("rises by one"))
	})
})
