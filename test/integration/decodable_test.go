package integration

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// schemaFields returns every field of both kinds by its path, leaving out metadata.
func schemaFields() map[string]v1.JSONSchemaProps {
	fields := map[string]v1.JSONSchemaProps{}
	var walk func(string, v1.JSONSchemaProps)
	walk = func(path string, schema v1.JSONSchemaProps) {
		if schema.Items != nil {
			walk(path, *schema.Items.Schema)
		}
		for name, field := range schema.Properties {
			if name != "metadata" {
				fields[path+"."+name] = field
				walk(path+"."+name, field)
			}
		}
	}
	for _, crd := range server.CRDs {
		walk(crd.Spec.Names.Kind, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
	Expect(fields).To(HaveKey("Peer.status.backend.gpus.count"))
	return fields
}

// One such object would fail every list of its kind, so one node could stop the controller's watches.
var _ = Describe("A value that Go cannot decode", func() {
	It("is refused", func() {
		samples := createSamples()
		// The first value of each list is sound.
		times := []string{
			`"2026-01-01T00:00:00Z"`, `"2026-01-01t00:00:00z"`, `"2026-02-30T00:00:00Z"`, `"2026-01-01T24:00:00Z"`, `"2026-12-31T23:59:60Z"`, `"2026-01-01T00:00:00+99:99"`,
			`"2026-01-01T00:00:00x5Z"`, `"2026-01-01T00:00:00Ztail"`, `"2026-01-01T00:00:00"`, `"2026-01-01"`, `"2026-01-01T00:00:00Z\n"`, `""`,
		}
		bytes := []string{otherKey, `"A"`, `"AAA"`, `"-_-_"`, `"AA=A"`, `"AAAA===="`, `"AA AA"`, `"é"`}
		wide := []string{`1.0`, `9223372036854775808`, `-9223372036854777000`, `1e30`, `"1"`}
		narrow := slices.Concat(wide, []string{`2147483648`, `-2147483649`, `3e9`})
		contact := `"name":"a","uid":"u","publicKey":` + otherKey
		for _, row := range []struct {
			name, part, fields string
			values             []string
		}{
			{inside, "spec", `"override":{"mode":"InService","reason":"why","expiresAt":@}`, times},
			{inside, "spec", `"heartbeat":@`, bytes},
			{inside, "spec", `"announcement":@`, bytes},
			{inside, "spec", `"endpointEpoch":3,"publicKey":@`, bytes},
			{external, "spec", `"external":{"publicKey":@}`, bytes},
			{report, "spec", `"reportedAt":@`, times},
			{report, "spec", `"report":@`, bytes},
			{report, "spec", `"streak":@`, narrow},
			{report, "spec", `"sequence":@`, wide},
			{report, "spec", `"inquiry":@`, wide},
			{report, "spec", `"latencyMicros":@`, wide},
			{inside, "status", `"hold":{"since":@,"servedSeconds":0,"totalSeconds":90}`, times},
			{inside, "status", `"hold":{"since":"2026-01-01T00:00:00Z","servedSeconds":@,"totalSeconds":90}`, narrow},
			{inside, "status", `"hold":{"since":"2026-01-01T00:00:00Z","servedSeconds":0,"totalSeconds":@}`, narrow},
			{inside, "status", `"conditions":[{"type":"Ready","status":"True","reason":"R","message":"","lastTransitionTime":@}]`, times},
			{inside, "status", `"relapses":@`, narrow},
			{inside, "status", `"backend":{"state":"Ready","moreModels":@}`, narrow},
			{inside, "status", `"backend":{"state":"Ready","gpus":[{"name":"g","count":@}]}`, narrow},
			{inside, "status", `"backend":{"state":"Ready","gpus":[{"name":"g","count":1,"memoryMiB":@}]}`, narrow},
			{inside, "status", `"publicKey":@`, bytes},
			{inside, "status", `"witnesses":[{"name":"a","publicKey":@}]`, bytes},
			{inside, "status", `"targets":[{` + contact + `,"epoch":@}]`, wide},
		} {
			sound := strings.Replace(row.fields, "@", row.values[0], 1)
			Expect(tryMerge(samples[row.name], row.part, sound)).To(Succeed(), sound)
			for _, value := range slices.Concat(row.values[1:], []string{`[]`, `[300]`, `{"a":1}`, `true`, `0.5`}) {
				fields := strings.Replace(row.fields, "@", value, 1)
				Expect(tryMerge(samples[row.name], row.part, fields)).To(MatchError(apierrors.IsInvalid, "IsInvalid"), fields)
			}
		}
	})

	It("has no unguarded field to go into", func() {
		for path, field := range schemaFields() {
			switch {
			case path == "Peer.status.conditions.lastTransitionTime": // the rule is on the list
			case field.Type == "string" && field.Format != "":
				Expect(field.XValidations).NotTo(BeEmpty(), "%s has a format, and so takes an array unless a rule reads it", path)
			case field.Format == "int32":
				Expect([]*float64{field.Minimum, field.Maximum}).NotTo(ContainElement(BeNil()), "%s needs a range", path)
			}
		}
	})
})
