apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: peerwatch-manager
  namespace: peerwatch
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [peerwatch-manager]
    verbs: [get, list, watch, update]
