# `make generate` makes values.schema.json and docs/values.md from this file. A value's type is that of its
# default, unless a line that begins with @schema says more.

# `default` probes every 0.6 s. `relaxed` probes every 10 s, and finds a dead node in about 30 s.
# @schema {enum: [default, relaxed]}
profile: default
# Write Peer status and Events, and change no Node or pod. Turning it on removes peerwatch's marks.
observeOnly: false
# Thresholds and timings, such as `{deadHold: 2m}`. They override the profile.
# @schema {$ref: "#/definitions/settings"}
settings: {}

image:
  # The default is the name in the archive that `make image` writes.
  # @schema {minLength: 1}
  repository: peerwatch.local/peerwatch
  # Empty means the chart's appVersion.
  tag: ""
  # An imported image cannot be pulled, so `Always` needs a registry.
  # @schema {enum: [Always, IfNotPresent, Never]}
  pullPolicy: IfNotPresent
  # Names of Secrets that hold registry credentials.
  # @schema {items: {type: string}}
  pullSecrets: []

prober:
  # Probe the machines' network in place of the pod network. The namespace must allow privileged pods.
  hostNetwork: false
  # UDP port for challenges.
  # @schema {$ref: "#/definitions/unprivilegedPort"}
  port: 7947
  # TCP port for health, metrics, `/v1/peers` and the witnesses' connection checks.
  # @schema {$ref: "#/definitions/unprivilegedPort"}
  httpPort: 7948
  # Limits peerwatch to some nodes. It applies to the GPU prober too.
  # @schema {$ref: "#/definitions/strings"}
  nodeSelector: {}
  # Probers replaced at once in an upgrade. A node that is down counts as one, so a lower value can stall a rollout.
  # @schema {type: [integer, string], minimum: 1, pattern: "^([1-9][0-9]?|100)%$"}
  maxUnavailable: 100%
  # A prober that is evicted leaves its node unjudged.
  priorityClassName: system-node-critical
  # Set no CPU limit: a throttled prober misses probes, and becomes SUSPECT.
  # @schema {$ref: "#/definitions/resources"}
  resources:
    requests: {cpu: 50m, memory: 32Mi}
    limits: {memory: 128Mi}
  # More labels for the pods.
  # @schema {$ref: "#/definitions/strings"}
  podLabels: {}
  # More annotations for the pods.
  # @schema {$ref: "#/definitions/strings"}
  podAnnotations: {}
  # More flags. They come last, so they win.
  # @schema {$ref: "#/definitions/flags"}
  extraArgs: []
  # More environment variables, as in a container.
  # @schema {$ref: "#/definitions/env"}
  extraEnv: []

backend:
  # HTTP checks on each node's address, such as `[{preset: ollama}]`. Fields: preset, port, path, model, apiKeyFile.
  # @schema {$ref: "#/definitions/httpChecks"}
  http: []
  # A Secret in the release's namespace. Each of its keys becomes a file in `/etc/peerwatch/keys`, for `apiKeyFile`.
  apiKeySecret: ""
  nvidiaSMI:
    # Check the GPUs from the ordinary prober. Its image and the default runtime must be able to run nvidia-smi.
    enabled: false
    # The program: a path, or a name in PATH.
    # @schema {minLength: 1}
    path: nvidia-smi
    # Fewer working GPUs than this is a fault.
    # @schema {minimum: 1}
    minGPUs: 1
  # How often each check starts.
  interval: 2s
  # How long one check may take.
  timeout: 4s
  # Failures in a row that make a fault.
  # @schema {minimum: 1}
  failureThreshold: 2
  # Successes in a row that clear it.
  # @schema {minimum: 1}
  successThreshold: 2
  # Node conditions that are a fault when True, such as `[KernelDeadlock]`.
  # @schema {items: {type: string, pattern: "^[A-Za-z0-9][-A-Za-z0-9_./]*$", not: {enum: [Ready, PeerReachable]}}}
  nodeConditions: []
  # Fewest allocatable `nvidia.com/gpu` of a ready backend. 0 does not check.
  # @schema {minimum: 0}
  minAllocatableGPUs: 0

gpuProber:
  # On GPU nodes, run a prober that can use nvidia-smi in place of the ordinary one. It claims no GPU.
  enabled: false
  # The labels of the GPU nodes. Empty means every node.
  # @schema {$ref: "#/definitions/strings"}
  nodeSelector: {}
  # k3s makes this RuntimeClass. Leave it empty if NVIDIA's runtime is the default.
  runtimeClassName: nvidia
  image:
    # Empty means `image.repository`.
    repository: ""
    # Empty means the ordinary tag and `-glibc`, as `make image-glibc` writes it.
    tag: ""
  # The limit includes nvidia-smi.
  # @schema {$ref: "#/definitions/resources"}
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 512Mi}
  backend:
    # HTTP checks for GPU nodes, in addition to `backend.http`.
    # @schema {$ref: "#/definitions/httpChecks"}
    http: []
    nvidiaSMI:
      # Check the GPUs.
      enabled: true
      # The program: a path, or a name in PATH.
      # @schema {minLength: 1}
      path: nvidia-smi
      # Fewer working GPUs than this is a fault.
      # @schema {minimum: 1}
      minGPUs: 1

manager:
  # One leads, and the others stand by on other nodes where there are any.
  # @schema {minimum: 1}
  replicas: 2
  # Limits the controller, and the upgrade and uninstall hooks, to some nodes. Control-plane nodes are preferred.
  # @schema {$ref: "#/definitions/strings"}
  nodeSelector: {}
  # Tolerations for the controller and the hooks, beside those for control-plane and GPU nodes and for peerwatch's own taints.
  # @schema {$ref: "#/definitions/tolerations"}
  tolerations: []
  # While no controller runs, marks stay as they are.
  priorityClassName: system-cluster-critical
  # The controller's requests and limits.
  # @schema {$ref: "#/definitions/resources"}
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 512Mi}
  # More labels for the pods.
  # @schema {$ref: "#/definitions/strings"}
  podLabels: {}
  # More annotations for the pods.
  # @schema {$ref: "#/definitions/strings"}
  podAnnotations: {}
  # More flags, such as `--leader-lease=20s`. They come last, so they win.
  # @schema {$ref: "#/definitions/flags"}
  extraArgs: []
  # More environment variables, as in a container.
  # @schema {$ref: "#/definitions/env"}
  extraEnv: []

serviceFailover:
  # Take the pods of a failed node out of their Services. Turning it off restores the pods that are withdrawn.
  enabled: true

eviction:
  # Evict pods labelled `peerwatch.io/evict: "true"` from silent peers. Off, the controller has no right to evict.
  enabled: true
  # Evictions at once, across the cluster.
  # @schema {minimum: 1}
  burst: 10
  # The rate after that.
  # @schema {minimum: 1}
  perMinute: 30
  # Withdraw and evict nothing while more than this share of the peers is failing. External, held and transient peers are not counted.
  # @schema {minimum: 1, maximum: 100}
  maxNotActivePercent: 50
  # The wait after a refused or failed eviction.
  retryInterval: 5s
  # The wait before any eviction after `maxNotActivePercent` is no longer exceeded.
  # @schema {$ref: "#/definitions/duration"}
  settlingPeriod: 30s

admissionPolicy:
  # Confine each prober to its own node's objects, confine the controller's writes of pod status, and keep withdrawn pods not Ready. Without it, one node can speak for any other.
  enabled: true

flowControl:
  # Queue the probers' requests in the API server, so that a mass failure starves neither the controller nor the cluster.
  enabled: true

crds:
  # Install and upgrade the CRDs with the chart. An uninstall keeps them.
  enabled: true

cleanup:
  # On uninstall, take peerwatch's labels, taints and condition off every Node, and restore the withdrawn pods.
  enabled: true
  # Nodes on which this hook, and the check before an upgrade, start at once. One is enough, so the others may have just died.
  # @schema {minimum: 1, maximum: 100}
  nodes: 3

networkPolicy:
  # Allow peerwatch's own traffic, and no other, in a namespace that denies by default.
  enabled: false
  # The API server's TCP ports, before and after the Service's translation.
  # @schema {minItems: 1, items: {$ref: "#/definitions/port"}}
  apiPorts: [443, 6443]
  # Who may read metrics and `/v1/peers`, as NetworkPolicy peers. The default is every pod. The probers always may.
  # @schema {minItems: 1, items: {type: object}}
  httpFrom: [{namespaceSelector: {}}]
  # More egress rules for the probers, such as for outside peers on other ports.
  # @schema {items: {type: object}}
  extraEgress: []

monitoring:
  podMonitor:
    # Have the Prometheus Operator scrape both programs.
    enabled: false
    # Time between scrapes.
    # @schema {type: string, pattern: "^([0-9]+(ms|s|m|h))+$"}
    interval: 15s
    # Labels that your Prometheus selects PodMonitors by.
    # @schema {$ref: "#/definitions/strings"}
    labels: {}
  rules:
    # Install the alerts as a PrometheusRule.
    enabled: false
    # Labels that your Prometheus selects rules by.
    # @schema {$ref: "#/definitions/strings"}
    labels: {}
  dashboard:
    # Install the Grafana dashboard as a ConfigMap.
    enabled: false
    # Where Grafana's sidecar looks. Empty means the release's namespace.
    namespace: ""
    # Labels that the sidecar selects dashboards by.
    # @schema {$ref: "#/definitions/strings"}
    labels: {grafana_dashboard: "1"}
