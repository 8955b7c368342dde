# Detection and eviction keep their defaults. These shorten only the memory of one fault, which would slow the next spec.
settings:
  relapseWindow: 1s
  patienceHalfLife: 3s
manager:
  nodeSelector: {kubernetes.io/hostname: node-1}
backend:
  # kube-proxy's health endpoint serves as the model server, because it starts again when its node boots.
  http:
    - {port: 10256, path: /livez}
  nodeConditions: [GPUProblem]
