{{/* Names are fixed, because a cluster has room for one release: Peers are named as Nodes. */}}

{{- define "peerwatch.labels" -}}
app.kubernetes.io/name: peerwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* (list root name [labels]): the metadata of an object in the release's namespace. */}}
{{- define "peerwatch.metadata" -}}
name: {{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- merge (include "peerwatch.labels" (first .) | fromYaml) (append . dict | rest | rest | first) | toYaml | nindent 2 }}
{{- end }}

{{/* A component's name. */}}
{{- define "peerwatch.selector" -}}
app.kubernetes.io/name: peerwatch
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* (list root component labels): the user's labels cannot replace those that the controller and selectors rely on. */}}
{{- define "peerwatch.podLabels" -}}
{{- $version := dict "app.kubernetes.io/version" (first .).Chart.AppVersion }}
{{- merge (include "peerwatch.selector" (index . 1) | fromYaml) $version (last .) | toYaml }}
{{- end }}

{{- define "peerwatch.tag" -}}
{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "peerwatch.image" -}}
{{ .Values.image.repository }}:{{ include "peerwatch.tag" . }}
{{- end }}

{{/* What every pod has. With peerwatch.container it meets Pod Security "restricted". */}}
{{- define "peerwatch.pod" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "peerwatch.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A map of nodeSelector. The image is for Linux. */}}
{{- define "peerwatch.nodeSelector" -}}
{{ merge (dict "kubernetes.io/os" "linux") . | toYaml }}
{{- end }}

{{/*
For the controller and the hooks. Only a running controller removes peerwatch's taints, so it must tolerate them.
It does not tolerate node.kubernetes.io/unreachable:NoSchedule, which keeps a replacement pod off a dead node.
*/}}
{{- define "peerwatch.managerTolerations" -}}
{{ include "peerwatch.tolerations" . }}
- {key: peerwatch.io/unreachable, operator: Exists, effect: NoSchedule}
{{- end }}

{{/* For every pod but the probers. */}}
{{- define "peerwatch.tolerations" -}}
- {key: node-role.kubernetes.io/control-plane, operator: Exists}
- {key: CriticalAddonsOnly, operator: Exists}
- {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
- {key: peerwatch.io/held, operator: Exists}
{{- with .Values.manager.tolerations }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "peerwatch.preferredNodes" -}}
preferredDuringSchedulingIgnoredDuringExecution:
  - weight: 100
    preference:
      matchExpressions: [{key: peerwatch.io/ready, operator: In, values: ["true"]}]
  - weight: 50
    preference:
      matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
{{- end }}

{{/* A component's name: at most one of its pods on a node. */}}
{{- define "peerwatch.onePerNode" -}}
podAntiAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    - topologyKey: kubernetes.io/hostname
      labelSelector:
        matchLabels:
          {{- include "peerwatch.selector" . | nindent 10 }}
{{- end }}

{{/* (list name value): one item of args. Doubling $ keeps the kubelet from expanding $(NAME) in a value. */}}
{{- define "peerwatch.flag" -}}
{{- $value := last . }}
{{- if kindIs "slice" $value }}{{ $value = join "," $value }}{{ else if not (kindIs "string" $value) }}{{ $value = toJson $value }}{{ end -}}
- {{ printf "--%s=%s" (first .) $value | replace "$" "$$" | toJson }}
{{- end }}

{{/* (list root program): the profile and settings, as that program's flags. */}}
{{- define "peerwatch.settings" -}}
{{- $root := first . }}
{{- $flags := get ($root.Files.Get "generated/flags.yaml" | fromYaml) (last .) }}
{{- $settings := get ($root.Files.Get "files/profiles.yaml" | fromYaml) $root.Values.profile }}
{{- range $key, $value := $root.Values.settings }}{{ $_ := set $settings $key $value }}{{ end }}
{{- range $key, $value := $settings }}
{{- with get $flags $key }}
{{ include "peerwatch.flag" (list . $value) }}
{{- end }}
{{- end }}
{{- end }}
