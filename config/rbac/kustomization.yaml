apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - accounts.yaml
  - leader_election.yaml
  - manager_role.yaml
  - node_leases.yaml
  - prober_role.yaml
  - prober_service.yaml
  - viewer.yaml
