# Has k3s install the chart by itself. See docs/install.md. On each server, copy
#   dist/peerwatch-0.2.0.tgz  to /var/lib/rancher/k3s/server/static/charts/
#   this file                 to /var/lib/rancher/k3s/server/manifests/
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: peerwatch
  namespace: kube-system
spec:
  chart: https://%{KUBERNETES_API}%/static/charts/peerwatch-0.2.0.tgz
  targetNamespace: peerwatch
  createNamespace: true
  # The default, reinstall, uninstalls after a failed upgrade, which takes every label off the Nodes.
  failurePolicy: abort
  valuesContent: |-
    backend:
      http:
        - {preset: ollama}
