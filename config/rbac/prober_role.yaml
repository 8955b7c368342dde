---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: peerwatch-prober
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - peerwatch.io
  resources:
  - peerobservations
  verbs:
  - create
  - patch
- apiGroups:
  - peerwatch.io
  resources:
  - peers
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - peerwatch.io
  resources:
  - verificationrounds
  verbs:
  - list
  - watch
