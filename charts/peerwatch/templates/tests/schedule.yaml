{{- /* This pod can start only on a node whose prober has registered, and that the controller has labelled and not tainted unreachable. */}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "peerwatch.metadata" (list . "peerwatch-test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 90
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels:
        {{- include "peerwatch.podLabels" (list . "test" dict) | nindent 8 }}
    spec:
      {{- include "peerwatch.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      restartPolicy: Never
      nodeSelector: {{- include "peerwatch.nodeSelector" .Values.prober.nodeSelector | nindent 8 }}
      tolerations:
        {{- include "peerwatch.tolerations" . | nindent 8 }}
      {{- if not .Values.observeOnly }}
      # The scheduler skips a node that lacks the topology key, and the kubelet never reads this constraint.
      topologySpreadConstraints:
        - topologyKey: peerwatch.io/ready
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels:
              {{- include "peerwatch.selector" "test" | nindent 14 }}
      {{- end }}
      containers:
        - name: test
          image: {{ include "peerwatch.image" . | quote }}
          {{- include "peerwatch.container" . | nindent 10 }}
          command: [/manager, --version]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
