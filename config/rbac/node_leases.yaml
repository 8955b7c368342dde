# A kubelet renews its Lease every 10 s, which shows that a node is alive while its prober is not.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: peerwatch-manager-leases
  namespace: kube-node-lease
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: peerwatch-manager-leases
  namespace: kube-node-lease
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: peerwatch-manager-leases}
subjects:
  - kind: ServiceAccount
    name: peerwatch-manager
    namespace: peerwatch
