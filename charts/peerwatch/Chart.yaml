apiVersion: v2
name: peerwatch
description: Nodes probe each other with signed packets, and pods are scheduled by what they find.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.31.0-0" # -0 admits suffixes such as v1.31.5+k3s1 and v1.31.5-eks
keywords: [k3s, gpu, failure-detection, scheduling]
