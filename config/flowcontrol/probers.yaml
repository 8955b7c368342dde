# When many nodes fail together, every prober writes at once. Served all together, those writes
# would starve the controller that must act on them, and the rest of the cluster. So they queue.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: peerwatch-prober
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10 # 24 requests at a time, with the API server's default limits
    borrowingLimitPercent: 0
    limitResponse:
      type: Queue
      # Probers are one user, and so one flow. One queue keeps their reports in order.
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 10000}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: peerwatch-prober
spec:
  matchingPrecedence: 8000 # just ahead of the schema for all service accounts
  priorityLevelConfiguration:
    name: peerwatch-prober
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: peerwatch-prober, namespace: peerwatch}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], clusterScope: true}
