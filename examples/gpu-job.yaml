# A GPU Job that starts again elsewhere when its node has been silent for 10 s.
# It needs no backend check, and prefers nodes that pass one. See docs/scheduling.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: gpu-job
spec:
  backoffLimit: 6 # each eviction uses one
  # A pod on a dead node never finishes terminating, so do not wait for that.
  # This rules out a podFailurePolicy.
  podReplacementPolicy: TerminatingOrFailed
  template:
    metadata:
      labels:
        app: gpu-job
        peerwatch.io/evict: "true"
      annotations:
        peerwatch.io/evict-after: 10s
    spec:
      # runtimeClassName: nvidia # k3s needs this, unless it is the default runtime
      restartPolicy: Never
      # peerwatch's taint keeps the pod off unreachable nodes. A preference is safe; a required affinity is not.
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: peerwatch.io/backend-ready, operator: In, values: ["true"]}
      tolerations:
        # A node that has lost only the API server keeps this pod for 15 minutes, not 5. The limit matters:
        # when only the kubelet stops, peerwatch sees a working node, and only Kubernetes moves the pod.
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 900}
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: work
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sh, -c, nvidia-smi && sleep 300] # your work goes here
          resources:
            limits:
              nvidia.com/gpu: 1
