// Command apidocs prints the API reference, from the schemas of the CRDs that it is given.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const preamble = `# API reference

Generated from the CRDs by ` + "`make generate`; `kubectl explain`" + ` has the same text. Both kinds are cluster-scoped.
[Troubleshooting](troubleshooting.md) lists the reasons.
`

func main() {
	fmt.Print(preamble)
	for _, file := range os.Args[1:] {
		var crd apiextensionsv1.CustomResourceDefinition
		text, err := os.ReadFile(file)
		if err == nil {
			err = yaml.UnmarshalStrict(text, &crd)
		}
		if err != nil {
			log.Fatal(err)
		}
		for _, version := range crd.Spec.Versions {
			printKind(&crd, version)
		}
	}
}

func printKind(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) {
	schema := version.Schema.OpenAPIV3Schema
	var selectable []string
	for _, field := range version.SelectableFields {
		selectable = append(selectable, field.JSONPath[1:])
	}
	fmt.Printf("\n## %s\n\n%s\n\nAPI version `%s/%s`.", crd.Spec.Names.Kind, schema.Description, crd.Spec.Group, version.Name)
	if len(selectable) > 0 {
		fmt.Printf(" Short name %s. Field selectors: %s.", codes(crd.Spec.Names.ShortNames), codes(selectable))
	}
	fmt.Println()
	for _, part := range []string{"spec", "status"} {
		if _, exists := schema.Properties[part]; !exists {
			continue
		}
		fmt.Printf("\n### %s %s\n\n| Field | Type | Description |\n|---|---|---|\n", crd.Spec.Names.Kind, part)
		printFields("", schema.Properties[part])
		if rules := schema.Properties[part].XValidations; len(rules) > 0 {
			fmt.Print("\nThe API server also enforces:\n\n")
			for _, rule := range rules {
				fmt.Printf("- `%s`: %s.\n", rule.FieldPath[1:], rule.Message)
			}
		}
	}
}

func printFields(prefix string, object apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, path := object.Properties[name], prefix+name
		description := strings.Join(strings.Fields(field.Description), " ")
		if field.Items != nil {
			field, path = *field.Items.Schema, path+"[]"
		}
		kind := field.Type
		if len(field.Enum) > 0 {
			var values []string
			for _, value := range field.Enum {
				values = append(values, strings.Trim(string(value.Raw), `"`))
			}
			kind = codes(values)
		}
		if slices.Contains(object.Required, name) {
			kind += ", required"
		}
		fmt.Printf("| `%s` | %s | %s |\n", path, kind, description)
		if name != "conditions" { // the standard type
			printFields(path+".", field)
		}
	}
}

func codes(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
