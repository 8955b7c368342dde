{{- /* (list root component): the spec that all components share. It ends in the list of egress rules. */}}
{{- define "peerwatch.networkPolicy" -}}
podSelector:
  matchLabels:
    {{- include "peerwatch.selector" (last .) | nindent 4 }}
policyTypes: [Ingress, Egress]
egress:
  - ports:
      {{- range (first .).Values.networkPolicy.apiPorts }}
      - {protocol: TCP, port: {{ . }}}
      {{- end }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
{{- $probers := dict "podSelector" (dict "matchLabels" (include "peerwatch.selector" "prober" | fromYaml)) | toJson }}
{{- $presetPorts := dict "ollama" 11434 "lmstudio" 1234 "vllm" 8000 }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "peerwatch.metadata" (list . "peerwatch-prober") | nindent 2 }}
spec:
  {{- include "peerwatch.networkPolicy" (list . "prober") | nindent 2 }}
    - ports:
        - {protocol: UDP, port: {{ .Values.prober.port }}}
        # DNS, for the DNS check and the seeds of external peers.
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        {{- range concat .Values.backend.http .Values.gpuProber.backend.http }}
        - {protocol: TCP, port: {{ .port | default (get $presetPorts (toString .preset)) }}}
        {{- end }}
    # A witness connects to its target's prober. Nothing listens on the second port: its refusal shows that new connections pass.
    - ports: [{protocol: TCP, port: {{ .Values.prober.httpPort }}}, {protocol: TCP, port: {{ .Values.prober.port }}}]
      to: [{{ $probers }}]
    {{- range .Values.networkPolicy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
  ingress:
    # From anywhere: a challenge may come from an outside peer, or from a pod behind address translation.
    - ports: [{protocol: UDP, port: {{ .Values.prober.port }}}]
    - ports: [{protocol: TCP, port: {{ .Values.prober.httpPort }}}]
      from: {{ toJson .Values.networkPolicy.httpFrom }}
    - ports: [{protocol: TCP, port: {{ .Values.prober.httpPort }}}, {protocol: TCP, port: {{ .Values.prober.port }}}]
      from: [{{ $probers }}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "peerwatch.metadata" (list . "peerwatch-manager") | nindent 2 }}
spec:
  {{- include "peerwatch.networkPolicy" (list . "manager") | nindent 2 }}
  ingress:
    - ports: [{protocol: TCP, port: 8080}]
      from: {{ toJson .Values.networkPolicy.httpFrom }}
{{- end }}
