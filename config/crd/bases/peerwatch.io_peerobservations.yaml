---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: peerobservations.peerwatch.io
spec:
  group: peerwatch.io
  names:
    categories:
    - peerwatch
    kind: PeerObservation
    listKind: PeerObservationList
    plural: peerobservations
    shortNames:
    - pwo
    singular: peerobservation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.observer
      name: Observer
      type: string
    - jsonPath: .spec.target
      name: Target
      type: string
    - jsonPath: .spec.directStatus
      name: Status
      type: string
    - jsonPath: .spec.route
      name: Route
      type: string
    - jsonPath: .status.confidence
      name: Confidence
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .spec.reportedAt
      name: Reported
      type: date
    - jsonPath: .spec.latencyMicros
      name: RTT-us
      priority: 1
      type: integer
    - jsonPath: .spec.lossPercent
      name: Loss-%
      priority: 1
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PeerObservation is one directed claim: what spec.observer saw of spec.target.
          It says nothing of the other direction.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the claim. Only report is believed; the other fields
              repeat it for people.
            properties:
              carrier:
                description: carrier is the neighbour that wrote this for an observer
                  cut from the API server.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              chainDepth:
                description: chainDepth is how many probers the report passed through.
                format: int32
                maximum: 2
                minimum: 0
                type: integer
              clean:
                description: clean is true if the observer's other targets kept answering
                  while this one fell silent.
                type: boolean
              clockLeadSeconds:
                description: |-
                  clockLeadSeconds is how far reportedAt was ahead of the API server's clock. It is
                  not signed, and serves only to show the report's age.
                format: int64
                type: integer
              directStatus:
                description: |-
                  directStatus is REACHABLE (answered) or DEGRADED (answered, but lossy or
                  slow), which vote for the target; TIMEOUT (silence) or UNREACHABLE (the
                  packet could not be sent), which vote against it; or SUSPECT (being
                  retried), STALE (overdue) or UNKNOWN (no evidence), which do not vote.
                enum:
                - REACHABLE
                - DEGRADED
                - TIMEOUT
                - UNREACHABLE
                - SUSPECT
                - STALE
                - UNKNOWN
                type: string
              inbound:
                description: inbound is true if the target's own packets still reach
                  an observer that gets no answers.
                type: boolean
              inquiry:
                description: inquiry is the nonce of the latest verification of the
                  target that this report answers.
                format: int64
                type: integer
              largePacketsLost:
                description: largePacketsLost is true if small challenges are answered
                  and full-size ones are not.
                type: boolean
              latencyMicros:
                description: latencyMicros is the smoothed round-trip time.
                format: int64
                minimum: 0
                type: integer
              lossPercent:
                description: lossPercent is the share of recent attempts that got
                  no answer.
                format: int32
                maximum: 100
                minimum: 0
                type: integer
              newConnectionsFail:
                description: newConnectionsFail is true if the target answers over
                  UDP, while new TCP connections to it get no reply.
                type: boolean
              nonce:
                description: nonce breaks a tie between two reports with one sequence.
                pattern: ^[0-9a-f]{16}$
                type: string
              observer:
                description: observer is the peer that probed and signed.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              observerEpoch:
                description: observerEpoch is the epoch whose key signed the report.
                format: int64
                minimum: 1
                type: integer
              report:
                description: report is the claim as the observer signed it, with the
                  target's last signed answer inside.
                maxLength: 4096
                pattern: ^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$
                type: string
              reportedAt:
                description: reportedAt is the observer's own clock. No verdict compares
                  it with another machine's.
                format: date-time
                pattern: ^[-0-9]{10}T[:0-9]{8}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: self >= timestamp('0001-01-01T00:00:00Z')
              route:
                description: |-
                  route is Direct; Relay if only a neighbour could reach the target;
                  Discovered or StaticSeed for how an external peer was found; or Gossip if
                  a proxy writer wrote this.
                enum:
                - Direct
                - Relay
                - Discovered
                - StaticSeed
                - Gossip
                type: string
              sequence:
                description: sequence rises with each report under one observerEpoch,
                  and never wraps.
                format: int64
                minimum: 0
                type: integer
              streak:
                description: streak is for how many rounds this vote has stood.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              target:
                description: target is the peer that was probed.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              targetEpoch:
                description: targetEpoch is the epoch of the target that was probed.
                format: int64
                minimum: 1
                type: integer
              tcp:
                description: |-
                  tcp is the outcome of a new TCP connection to a target that does not answer over UDP:
                  Responded, NotRegistered (it responded, but has no epoch), Accepted (a handshake and no
                  response) and Refused show that the pod network reaches the node. NoReply is a timeout.
                  Filtered means that the observer's connections to working peers fail too.
                  It is absent if the outcome is unknown.
                enum:
                - Responded
                - NotRegistered
                - Accepted
                - Refused
                - NoReply
                - Filtered
                type: string
              windowMillis:
                description: |-
                  windowMillis is how long a silence the observer allows this target. It
                  grows for a target whose silences keep ending by themselves.
                format: int64
                minimum: 0
                type: integer
            required:
            - directStatus
            - nonce
            - observer
            - observerEpoch
            - report
            - reportedAt
            - route
            - sequence
            - target
            - targetEpoch
            type: object
            x-kubernetes-validations:
            - fieldPath: .target
              message: a peer cannot observe itself
              rule: self.observer != self.target
            - fieldPath: .carrier
              message: is required with route Gossip and forbidden with any other
              rule: has(self.carrier) == (self.route == 'Gossip')
            - fieldPath: .chainDepth
              message: must be at least 1 with a carrier and 0 without
              rule: has(self.carrier) == (self.?chainDepth.orValue(0) > 0)
            - fieldPath: .carrier
              message: is immutable
              rule: has(self.carrier) == has(oldSelf.carrier) && (!has(self.carrier)
                || self.carrier == oldSelf.carrier)
          status:
            description: status says what the controller made of the claim.
            properties:
              accepted:
                description: accepted is true if the claim was verified and is the
                  newest of its pair.
                type: boolean
              confidence:
                description: confidence is how far this claim proves that the target
                  is reachable, from 0 to 1.
                maxLength: 5
                pattern: ^(0\.[0-9]{2,3}|1\.00)$
                type: string
              factors:
                description: factors are the three numbers behind confidence.
                properties:
                  freshness:
                    description: freshness is 1 until the report is overdue, then
                      falls to 0 at its expiry.
                    maxLength: 5
                    pattern: ^(0\.[0-9]{2,3}|1\.00)$
                    type: string
                  proof:
                    description: proof is 1 for a direct signed answer, 0.9 for a
                      relayed one, otherwise 0.
                    maxLength: 5
                    pattern: ^(0\.[0-9]{2,3}|1\.00)$
                    type: string
                  witness:
                    description: witness is 0.50 if most other witnesses disagree;
                      otherwise 0.85, 0.95 or 1 as 0, 1 or more agree.
                    maxLength: 5
                    pattern: ^(0\.[0-9]{2,3}|1\.00)$
                    type: string
                required:
                - freshness
                - proof
                - witness
                type: object
              highWater:
                description: |-
                  highWater is the report that last changed this pair's vote or, while the
                  spec is refused, the last one accepted. A new controller refuses anything older.
                properties:
                  observerEpoch:
                    description: observerEpoch is the epoch that the sequence belongs
                      to.
                    format: int64
                    type: integer
                  observerUID:
                    description: observerUID is the UID of the observer's Peer, which
                      scopes the epoch.
                    type: string
                  sequence:
                    description: sequence is the report's sequence.
                    format: int64
                    type: integer
                required:
                - observerEpoch
                - observerUID
                - sequence
                type: object
              message:
                description: message explains the reason.
                type: string
              reason:
                description: reason is Accepted, or one stable word for why the claim
                  does not count.
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.observer
    - jsonPath: .spec.target
    served: true
    storage: true
    subresources:
      status: {}
