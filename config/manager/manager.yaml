# Generated from charts/peerwatch by `make generate`. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: peerwatch-manager
  namespace: "peerwatch"
  labels:
    app.kubernetes.io/name: peerwatch
    app.kubernetes.io/version: 0.2.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: peerwatch
      app.kubernetes.io/component: manager
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: peerwatch-manager
  namespace: "peerwatch"
  labels:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: peerwatch
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 2
  # The old replicas are removed once half of the new ones run, so a new pod on a dead node does not stall a rollout.
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 50%}
  selector:
    matchLabels:
      app.kubernetes.io/name: peerwatch
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels:
        app.kubernetes.io/component: manager
        app.kubernetes.io/name: peerwatch
        app.kubernetes.io/version: 0.2.0
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: peerwatch-manager
      priorityClassName: "system-cluster-critical"
      terminationGracePeriodSeconds: 10
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: CriticalAddonsOnly, operator: Exists}
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        - {key: peerwatch.io/held, operator: Exists}
        - {key: peerwatch.io/unreachable, operator: Exists, effect: NoSchedule}
        # Replace a replica on a lost node sooner than the usual 300 s.
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions: [{key: peerwatch.io/ready, operator: In, values: ["true"]}]
            - weight: 50
              preference:
                matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      # Unlike anti-affinity, this parts the replicas where it can and still fits them on one node.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: peerwatch
              app.kubernetes.io/component: manager
      containers:
        - name: manager
          image: "peerwatch.local/peerwatch:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command: [/manager]
          args:
            - --leader-election-namespace=$(NAMESPACE)
            - --node-name=$(NODE_NAME)
            - --prober-namespace=$(NAMESPACE)
            - --metrics-address=:8080
            - --health-address=:8081
            - "--eviction-burst=10"
            - "--eviction-enabled=true"
            - "--eviction-max-not-active-percent=50"
            - "--eviction-per-minute=30"
            - "--eviction-retry-interval=5s"
            - "--eviction-settling-period=30s"
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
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
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 64Mi
