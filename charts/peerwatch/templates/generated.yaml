{{- /* The CRDs, RBAC, admission policy and flow control, which `make generate` copies from config/. */}}
{{- $wanted := dict "crd" .Values.crds.enabled "rbac" true "admission" .Values.admissionPolicy.enabled "flowcontrol" .Values.flowControl.enabled }}
{{- $namespace := .Release.Namespace }}
{{- range $path, $_ := .Files.Glob "generated/*/*.yaml" }}
{{- if get $wanted (dir $path | base) }}
{{- $object := $.Files.Get $path | replace "system:serviceaccount:peerwatch:" (printf "system:serviceaccount:%s:" $namespace) | fromYaml }}
{{- $_ := merge $object.metadata (dict "labels" (include "peerwatch.labels" $ | fromYaml)) }}
{{- range append ($object.subjects | default list) $object.metadata }}
  {{- if eq (.namespace | default "") "peerwatch" }}{{ $_ := set . "namespace" $namespace }}{{ end }}
{{- end }}
{{- if eq $object.kind "FlowSchema" }}
  {{- range $object.spec.rules }}{{ range .subjects }}{{ $_ := set .serviceAccount "namespace" $namespace }}{{ end }}{{ end }}
{{- end }}
{{- if eq $object.kind "CustomResourceDefinition" }}
  {{- $_ := set $object.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- end }}
{{- if and $object.rules (or $.Values.observeOnly (not $.Values.eviction.enabled)) }}
  {{- $rules := list }}
  {{- range $object.rules }}
    {{- $_ := set . "resources" (without .resources "pods/eviction") }}
    {{- if .resources }}{{ $rules = append $rules . }}{{ end }}
  {{- end }}
  {{- $_ := set $object "rules" $rules }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
