# Generated from charts/peerwatch by `make generate`. Do not edit.
---
# A pod that calls this Service gets its own node's view.
apiVersion: v1
kind: Service
metadata:
  name: peerwatch
  namespace: "peerwatch"
  labels:
    app.kubernetes.io/name: peerwatch
    app.kubernetes.io/version: 0.2.0
spec:
  internalTrafficPolicy: Local
  # Kubernetes marks the pods of a node not Ready when it loses the API server, which is when this view matters.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: peerwatch
    app.kubernetes.io/component: prober
  ports:
    - {name: http, port: 7948, targetPort: http}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: peerwatch-prober
  namespace: "peerwatch"
  labels:
    app.kubernetes.io/component: prober
    app.kubernetes.io/name: peerwatch
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: peerwatch
      app.kubernetes.io/component: prober
      peerwatch.io/prober: ordinary
  updateStrategy:
    # Two probers of one node would take the epoch from each other.
    rollingUpdate: {maxSurge: 0, maxUnavailable: "100%"}
  # With a lower maxUnavailable, this is the time for a new prober to be proven before its witnesses are replaced.
  minReadySeconds: 2
  template:
    metadata:
      labels:
        app.kubernetes.io/component: prober
        app.kubernetes.io/name: peerwatch
        app.kubernetes.io/version: 0.2.0
        peerwatch.io/prober: ordinary
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: peerwatch-prober
      priorityClassName: "system-node-critical"
      terminationGracePeriodSeconds: 5
      tolerations: [{operator: Exists}]
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: prober
          image: "peerwatch.local/peerwatch:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command: [/prober]
          args:
            - --node-name=$(NODE_NAME)
            - --advertise-address=$(POD_IP)
            - --node-address=$(HOST_IP)
            - --listen=:7947
            - --http-address=:7948
            - --tcp-check
            - --service-namespace=$(NAMESPACE)
            - --dns-name=kubernetes.default
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: HOST_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
          ports:
            - {name: probe, containerPort: 7947, protocol: UDP}
            - {name: http, containerPort: 7948, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 50m
              memory: 32Mi
