{{- /* Only the programs know which settings conflict. All probers are replaced at once, so each program checks its flags first. */}}
{{- $containers := list }}
{{- range $file := list "manager.yaml" "prober.yaml" }}
{{- range include (print $.Template.BasePath "/" $file) $ | splitList "\n---" }}
  {{- $workload := fromYaml . }}
  {{- if has $workload.kind (list "Deployment" "DaemonSet") }}
    {{- $program := first $workload.spec.template.spec.containers }}
    {{- $check := dict "name" $workload.metadata.name "image" (include "peerwatch.image" $) "args" (append $program.args "--check") }}
    {{- $containers = append $containers (merge $check (omit $program "args" "ports" "volumeMounts" "startupProbe" "readinessProbe" "livenessProbe")) }}
  {{- end }}
{{- end }}
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "peerwatch.metadata" (list . "peerwatch-check") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
    helm.sh/hook-output-log-policy: hook-failed
spec:
  # A pod on a dead node never finishes. So pods start on several nodes, and the first result ends the Job.
  completionMode: Indexed
  completions: {{ .Values.cleanup.nodes }}
  parallelism: {{ .Values.cleanup.nodes }}
  successPolicy:
    rules: [{succeededCount: 1}]
  backoffLimit: 0
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        {{- include "peerwatch.podLabels" (list . "check" .Values.manager.podLabels) | nindent 8 }}
      {{- with .Values.manager.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "peerwatch.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      priorityClassName: {{ quote .Values.manager.priorityClassName }}
      restartPolicy: Never
      # A Job completes only once its other pods are gone, and a dead kubelet confirms no deletion.
      terminationGracePeriodSeconds: 0
      nodeSelector: {{- include "peerwatch.nodeSelector" .Values.manager.nodeSelector | nindent 8 }}
      tolerations:
        {{- include "peerwatch.managerTolerations" . | nindent 8 }}
        - {key: node.kubernetes.io/unschedulable, operator: Exists}
      affinity:
        {{- include "peerwatch.onePerNode" "check" | nindent 8 }}
        nodeAffinity:
          {{- include "peerwatch.preferredNodes" . | nindent 10 }}
      containers: {{- toYaml $containers | nindent 8 }}
