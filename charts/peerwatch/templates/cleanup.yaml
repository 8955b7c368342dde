{{- /* The rest of the release is gone when this hook runs, so it brings its own rights. */}}
{{- define "peerwatch.cleanupHook" -}}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- if .Values.cleanup.enabled }}
{{- $namespaced := include "peerwatch.metadata" (list . "peerwatch-cleanup") }}
{{- $clusterWide := omit (fromYaml $namespaced) "namespace" | toYaml }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $namespaced | nindent 2 }}
  {{- include "peerwatch.cleanupHook" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $clusterWide | nindent 2 }}
  {{- include "peerwatch.cleanupHook" 0 | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [nodes/status, pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- $clusterWide | nindent 2 }}
  {{- include "peerwatch.cleanupHook" 1 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: peerwatch-cleanup}
subjects:
  - {kind: ServiceAccount, name: peerwatch-cleanup, namespace: {{ quote .Release.Namespace }}}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- $namespaced | nindent 2 }}
  {{- include "peerwatch.cleanupHook" 0 | nindent 2 }}
spec:
  {{- include "peerwatch.networkPolicy" (list . "cleanup") | nindent 2 }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- $namespaced | nindent 2 }}
  {{- include "peerwatch.cleanupHook" 2 | nindent 2 }}
spec:
  # A node that has just died has no taint yet. So pods start on several nodes, and the first to finish ends the Job.
  completionMode: Indexed
  completions: {{ .Values.cleanup.nodes }}
  parallelism: {{ .Values.cleanup.nodes }}
  successPolicy:
    rules: [{succeededCount: 1}]
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        {{- include "peerwatch.podLabels" (list . "cleanup" .Values.manager.podLabels) | nindent 8 }}
      {{- with .Values.manager.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "peerwatch.pod" . | nindent 6 }}
      serviceAccountName: peerwatch-cleanup
      priorityClassName: {{ quote .Values.manager.priorityClassName }}
      restartPolicy: Never
      # A Job completes only once its other pods are gone, and a dead kubelet confirms nothing.
      terminationGracePeriodSeconds: 0
      nodeSelector: {{- include "peerwatch.nodeSelector" .Values.manager.nodeSelector | nindent 8 }}
      tolerations:
        {{- include "peerwatch.managerTolerations" . | nindent 8 }}
        - {key: node.kubernetes.io/unschedulable, operator: Exists}
      affinity:
        {{- include "peerwatch.onePerNode" "cleanup" | nindent 8 }}
        nodeAffinity:
          {{- include "peerwatch.preferredNodes" . | nindent 10 }}
      containers:
        - name: cleanup
          image: {{ include "peerwatch.image" . | quote }}
          {{- include "peerwatch.container" . | nindent 10 }}
          command: [/manager, cleanup]
          {{- with .Values.manager.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          resources: {{- toYaml .Values.manager.resources | nindent 12 }}
{{- end }}
