{{/* A prober DaemonSet: root, name, variant, image, resources, http, nvidiaSMI, and terms to choose its nodes by. */}}
{{- define "peerwatch.prober" -}}
{{- $root := .root }}
{{- $prober := $root.Values.prober }}
{{- $backend := $root.Values.backend }}
{{- $gpu := eq .variant "gpu" }}
{{- if gt (len .http) 16 }}{{ fail "backend.http and gpuProber.backend.http may hold 16 checks together" }}{{ end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "peerwatch.metadata" (list $root .name (dict "app.kubernetes.io/component" "prober")) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "peerwatch.selector" "prober" | nindent 6 }}
      peerwatch.io/prober: {{ .variant }}
  updateStrategy:
    # Two probers of one node would take the epoch from each other.
    rollingUpdate: {maxSurge: 0, maxUnavailable: {{ toJson $prober.maxUnavailable }}}
  # With a lower maxUnavailable, this is the time for a new prober to be proven before its witnesses are replaced.
  minReadySeconds: 2
  template:
    metadata:
      labels:
        {{- include "peerwatch.podLabels" (list $root "prober" (merge (dict "peerwatch.io/prober" .variant) $prober.podLabels)) | nindent 8 }}
      {{- with $prober.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "peerwatch.pod" $root | nindent 6 }}
      serviceAccountName: peerwatch-prober
      priorityClassName: {{ quote $prober.priorityClassName }}
      terminationGracePeriodSeconds: 5
      {{- if $prober.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with and $gpu $root.Values.gpuProber.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      tolerations: [{operator: Exists}]
      nodeSelector: {{- include "peerwatch.nodeSelector" $prober.nodeSelector | nindent 8 }}
      {{- if $root.Values.gpuProber.enabled }}
      affinity:
        {{- /* A node that moves from one DaemonSet to the other loses its old prober first. */}}
        {{- include "peerwatch.onePerNode" "prober" | nindent 8 }}
        {{- with .terms }}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: {{- toYaml . | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        - name: prober
          image: {{ quote .image }}
          {{- include "peerwatch.container" $root | nindent 10 }}
          command: [/prober]
          args:
            - --node-name=$(NODE_NAME)
            - --advertise-address=$(POD_IP)
            - --node-address=$(HOST_IP)
            - --listen=:{{ $prober.port }}
            - --http-address=:{{ $prober.httpPort }}
            - --tcp-check
            - --service-namespace=$(NAMESPACE)
            - --dns-name=kubernetes.default
            {{- include "peerwatch.backendFlags" . | indent 12 }}
            {{- include "peerwatch.settings" (list $root "prober") | indent 12 }}
            {{- range $prober.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: HOST_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
            {{- if .nvidiaSMI.enabled | or $gpu }}
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
            {{- end }}
            {{- range $prober.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: probe, containerPort: {{ $prober.port }}, protocol: UDP}
            - {name: http, containerPort: {{ $prober.httpPort }}, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .resources | nindent 12 }}
      {{- with $backend.apiKeySecret }}
          volumeMounts:
            - {name: keys, mountPath: /etc/peerwatch/keys, readOnly: true}
      volumes:
        # Optional, so that a missing Secret fails a backend check and does not stop the prober.
        - {name: keys, secret: {secretName: {{ quote . }}, optional: true}}
      {{- end }}
{{- end }}

{{- define "peerwatch.backendFlags" -}}
{{- $backend := .root.Values.backend }}
{{- range .http }}
{{- if and .apiKeyFile (not $backend.apiKeySecret) }}{{ fail "apiKeyFile needs backend.apiKeySecret, the Secret that holds it" }}{{ end }}
{{ include "peerwatch.flag" (list "backend-http" .) }}
{{- end }}
{{- if .nvidiaSMI.enabled }}
- --backend-nvidia-smi
{{ include "peerwatch.flag" (list "backend-nvidia-smi-path" .nvidiaSMI.path) }}
{{ include "peerwatch.flag" (list "backend-nvidia-smi-min-gpus" .nvidiaSMI.minGPUs) }}
{{- else if gt (int .nvidiaSMI.minGPUs) 1 }}
{{- fail "nvidiaSMI.minGPUs has no effect without nvidiaSMI.enabled" }}
{{- end }}
{{- if or .http .nvidiaSMI.enabled }}
{{- range $key := list "interval" "timeout" "failureThreshold" "successThreshold" }}
{{ include "peerwatch.flag" (list (print "backend-" (kebabcase $key)) (get $backend $key)) }}
{{- end }}
{{- end }}
{{- end }}
