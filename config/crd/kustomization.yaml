apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/peerwatch.io_peers.yaml
  - bases/peerwatch.io_peerobservations.yaml
  - bases/peerwatch.io_verificationrounds.yaml
