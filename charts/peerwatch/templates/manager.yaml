{{- $manager := .Values.manager }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "peerwatch.metadata" (list . "peerwatch-manager" (dict "app.kubernetes.io/component" "manager")) | nindent 2 }}
spec:
  replicas: {{ $manager.replicas }}
  # The old replicas are removed once half of the new ones run, so a new pod on a dead node does not stall a rollout.
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 50%}
  selector:
    matchLabels:
      {{- include "peerwatch.selector" "manager" | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "peerwatch.podLabels" (list . "manager" $manager.podLabels) | nindent 8 }}
      {{- with $manager.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "peerwatch.pod" . | nindent 6 }}
      serviceAccountName: peerwatch-manager
      priorityClassName: {{ quote $manager.priorityClassName }}
      terminationGracePeriodSeconds: 10
      nodeSelector: {{- include "peerwatch.nodeSelector" $manager.nodeSelector | nindent 8 }}
      tolerations:
        {{- include "peerwatch.managerTolerations" . | nindent 8 }}
        # Replace a replica on a lost node sooner than the usual 300 s.
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      affinity:
        nodeAffinity:
          {{- include "peerwatch.preferredNodes" . | nindent 10 }}
      # Unlike anti-affinity, this parts the replicas where it can and still fits them on one node.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "peerwatch.selector" "manager" | nindent 14 }}
      containers:
        - name: manager
          image: {{ include "peerwatch.image" . | quote }}
          {{- include "peerwatch.container" . | nindent 10 }}
          command: [/manager]
          args:
            - --leader-election-namespace=$(NAMESPACE)
            - --node-name=$(NODE_NAME)
            - --prober-namespace=$(NAMESPACE)
            - --metrics-address=:8080
            - --health-address=:8081
            {{- if .Values.observeOnly }}
            - --observe-only
            {{- end }}
            {{- /* `helm upgrade --reuse-values` from 0.1.0 has no serviceFailover value. */}}
            {{- if not (dig "enabled" true (.Values.serviceFailover | default dict)) }}
            - --service-failover-enabled=false
            {{- end }}
            {{- if .Values.prober.hostNetwork }}
            - --prober-host-network
            {{- end }}
            {{- range $key, $value := .Values.eviction }}
            {{- include "peerwatch.flag" (list (print "eviction-" (kebabcase $key)) $value) | nindent 12 }}
            {{- end }}
            {{- with .Values.backend.nodeConditions }}
            {{- include "peerwatch.flag" (list "backend-node-conditions" .) | nindent 12 }}
            {{- end }}
            {{- with .Values.backend.minAllocatableGPUs }}
            {{- include "peerwatch.flag" (list "backend-min-allocatable-gpus" .) | nindent 12 }}
            {{- end }}
            {{- include "peerwatch.settings" (list . "manager") | indent 12 }}
            {{- range $manager.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- range $manager.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: health, containerPort: 8081, protocol: TCP}
          # It serves nothing until it reaches the API server, and must outwait any outage.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 2147483647
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml $manager.resources | nindent 12 }}
{{- if gt (int $manager.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "peerwatch.metadata" (list . "peerwatch-manager") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "peerwatch.selector" "manager" | nindent 6 }}
{{- end }}
