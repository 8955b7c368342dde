apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../admission
  - ../flowcontrol
  - ../manager
  - ../prober
# The admission policy and the FlowSchema name the namespace "peerwatch". To install elsewhere, patch them too.
labels:
  - pairs:
      app.kubernetes.io/name: peerwatch
