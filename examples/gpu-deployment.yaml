# A model server that runs only where peers and GPUs are sound, and moves when
# its node has been silent for 10 s. See docs/scheduling.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-server
spec:
  replicas: 1
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # an update needs no spare GPU
  selector:
    matchLabels:
      app: gpu-server
  template:
    metadata:
      labels:
        app: gpu-server
        peerwatch.io/evict: "true"
      annotations:
        peerwatch.io/evict-after: 10s
    spec:
      # runtimeClassName: nvidia # k3s needs this, unless it is the default runtime
      # Unlike a nodeSelector, these are read only by the scheduler, so a label change never ends a running pod.
      topologySpreadConstraints:
        # This label exists only while the node's backend checks pass. Remove both constraints if you have no check.
        - topologyKey: peerwatch.io/backend-available
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: gpu-server}}
        # Any explicit constraint turns off the scheduler's default spreading. This one restores it.
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: gpu-server}}
      tolerations:
        # A node that has lost only the API server keeps this pod for 15 minutes, not 5. The limit matters:
        # when only the kubelet stops, peerwatch sees a working node, and only Kubernetes moves the pod.
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 900}
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: server
          image: ollama/ollama:0.12.3
          ports:
            - {name: http, containerPort: 11434}
          readinessProbe:
            httpGet: {path: /api/tags, port: http}
            periodSeconds: 2
          resources:
            limits:
              nvidia.com/gpu: 1
