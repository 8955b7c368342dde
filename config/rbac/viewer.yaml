# Whoever has the built-in "view" role across the cluster may read these resources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: peerwatch-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [peerwatch.io]
    resources: [peers, peerobservations, verificationrounds]
    verbs: [get, list, watch]
