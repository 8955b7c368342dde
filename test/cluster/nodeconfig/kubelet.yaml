apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: {{.CAFile}}
cgroupDriver: cgroupfs
# Nothing listens there unless a test starts CoreDNS.
clusterDNS: [{{.DNSServer}}]
clusterDomain: cluster.local
failCgroupV1: false
failSwapOn: false
maxPods: 120
oomScoreAdj: {{.OOMScore}}
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
# The disk is the real machine's: however full it is, keep pods, and images that cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
