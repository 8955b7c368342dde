# A prober connects to this Service's ClusterIP, to check its node's Service rules.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: peerwatch-prober
  namespace: peerwatch
rules:
  - apiGroups: [""]
    resources: [services]
    resourceNames: [peerwatch]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: peerwatch-prober
  namespace: peerwatch
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: peerwatch-prober}
subjects:
  - kind: ServiceAccount
    name: peerwatch-prober
    namespace: peerwatch
