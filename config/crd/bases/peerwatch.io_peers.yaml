---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: peers.peerwatch.io
spec:
  group: peerwatch.io
  names:
    categories:
    - peerwatch
    kind: Peer
    listKind: PeerList
    plural: peers
    shortNames:
    - pwp
    singular: peer
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.confidence
      name: Confidence
      type: string
    - jsonPath: .status.tally
      name: Witnesses
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.acceptedEpoch
      name: Epoch
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.endpoint
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .status.backend.state
      name: Backend
      priority: 1
      type: string
    - jsonPath: .status.backend.summary
      name: Capabilities
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Peer is one machine as its neighbours see it. A Peer in the cluster has the
          name of its Node and is owned by it. Its prober writes the spec, and the
          controller writes the verdict into the status.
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
            description: spec says who the peer is and where it listens.
            properties:
              announcement:
                description: |-
                  announcement is the prober's signature over its name, epoch, endpoint and
                  key. The controller believes the fields above only if it agrees with them.
                maxLength: 4096
                pattern: ^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$
                type: string
              endpoint:
                description: endpoint is the UDP address that answers challenges,
                  such as 10.42.1.7:7947 or [fd00::7]:7947.
                maxLength: 64
                pattern: ^([0-9]{1,3}(\.[0-9]{1,3}){3}|\[[0-9a-f:.]+\]):[0-9]{1,5}$
                type: string
              endpointEpoch:
                description: |-
                  endpointEpoch rises by one each time the prober starts or moves. A higher
                  epoch voids all that was said under a lower one.
                format: int64
                maximum: 9007199254740991
                minimum: 1
                type: integer
              external:
                description: external enrols a machine outside the cluster. Deleting
                  the Peer revokes it.
                properties:
                  publicKey:
                    description: publicKey is the only key trusted to speak for this
                      peer.
                    maxLength: 44
                    pattern: ^[A-Za-z0-9+/]{43}=$
                    type: string
                  seeds:
                    description: seeds are names or addresses, each with a port, at
                      which to look for the peer.
                    items:
                      maxLength: 259
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9.])?|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: set
                required:
                - publicKey
                type: object
              heartbeat:
                description: |-
                  heartbeat is a signed sign of life. The prober writes it to answer an
                  verification, or while it has nobody to probe.
                maxLength: 4096
                pattern: ^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$
                type: string
              nodeName:
                description: nodeName is the Node that the prober runs on. A peer
                  outside the cluster has none.
                maxLength: 253
                minLength: 1
                type: string
              override:
                description: override holds the peer in or out of service, whatever
                  its witnesses say.
                properties:
                  expiresAt:
                    description: expiresAt ends the hold. Without it the hold lasts
                      until it is removed.
                    format: date-time
                    pattern: ^[-0-9]{10}T[:0-9]{8}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: self >= timestamp('0001-01-01T00:00:00Z')
                  mode:
                    description: mode is InService (no taint, no eviction) or OutOfService
                      (no new pods).
                    enum:
                    - InService
                    - OutOfService
                    type: string
                  reason:
                    description: reason tells the next operator why.
                    maxLength: 256
                    minLength: 1
                    pattern: ^[^\x00-\x1f\x7f-\x9f]*$
                    type: string
                required:
                - mode
                - reason
                type: object
              publicKey:
                description: publicKey is the Ed25519 key that signs for this epoch.
                maxLength: 44
                pattern: ^[A-Za-z0-9+/]{43}=$
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .nodeName
              message: set exactly one of nodeName and external
              rule: has(self.nodeName) != has(self.external)
            - fieldPath: .nodeName
              message: cannot be added or removed
              rule: has(self.nodeName) == has(oldSelf.nodeName)
            - fieldPath: .endpointEpoch
              message: endpointEpoch, endpoint, publicKey and announcement are required
                with nodeName and forbidden without it
              rule: '[has(self.endpointEpoch), has(self.endpoint), has(self.publicKey),
                has(self.announcement)].all(set, set == has(self.nodeName))'
            - fieldPath: .endpointEpoch
              message: may only stay or rise by one
              rule: '!has(self.endpointEpoch) || !has(oldSelf.endpointEpoch) || self.endpointEpoch
                - oldSelf.endpointEpoch in [0, 1]'
            - fieldPath: .endpoint
              message: may change only with a new endpointEpoch
              rule: '!has(self.endpoint) || !has(oldSelf.endpoint) || self.endpointEpoch
                != oldSelf.endpointEpoch || self.endpoint == oldSelf.endpoint'
            - fieldPath: .publicKey
              message: may change only with a new endpointEpoch
              rule: '!has(self.publicKey) || !has(oldSelf.publicKey) || self.endpointEpoch
                != oldSelf.endpointEpoch || self.publicKey == oldSelf.publicKey'
          status:
            description: status is the controller's verdict.
            properties:
              acceptedEpoch:
                description: acceptedEpoch is the highest epoch whose announcement
                  was verified.
                format: int64
                type: integer
              backend:
                description: backend is the peer's fitness for GPU work, as it signed
                  it.
                properties:
                  address:
                    description: |-
                      address is the IP address of its model servers: its Node's, or an external peer's backend.address.
                      It is absent if that is loopback.
                    type: string
                  gpus:
                    description: gpus lists the GPUs by model.
                    items:
                      description: GPU is a number of like cards.
                      properties:
                        count:
                          description: count is how many there are.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        memoryMiB:
                          description: memoryMiB is the memory of each.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        name:
                          description: name is the product name.
                          type: string
                      required:
                      - count
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  message:
                    description: message names the check that failed.
                    type: string
                  models:
                    description: models are the names that the model servers offer,
                      as many as fit in an answer.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  moreModels:
                    description: moreModels counts the names that did not fit.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  state:
                    description: state is Unknown, None (nothing is checked), Ready,
                      Degraded or Offline.
                    maxLength: 32
                    type: string
                  summary:
                    description: summary gives the capabilities in a few words.
                    type: string
                required:
                - state
                type: object
              conditions:
                description: |-
                  conditions are Active, Suspect and Inactive (exactly one is True), Ready,
                  Degraded, LinksHealthy, BackendReady and Reporting. ServicesReachable and
                  DNSHealthy are present once the prober has a result of those checks.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      default: ""
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: lastTransitionTime must be an RFC 3339 time
                  rule: self.all(c, c.lastTransitionTime >= timestamp('0001-01-01T00:00:00Z'))
              confidence:
                description: confidence is that of the best proof that the peer is
                  reachable, from 0 to 1.
                maxLength: 5
                pattern: ^(0\.[0-9]{2,3}|1\.00)$
                type: string
              endpoint:
                description: endpoint is the address announced under the accepted
                  epoch.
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
              hold:
                description: hold is the dead hold. It is present while the peer is
                  SUSPECT with no proof of life.
                properties:
                  servedSeconds:
                    description: |-
                      servedSeconds is saved in steps, and a new controller carries on from it.
                      Time in which no controller could see the API server is not counted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  since:
                    description: since is when the hold began, for people to read.
                    format: date-time
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: self >= timestamp('0001-01-01T00:00:00Z')
                  totalSeconds:
                    description: totalSeconds is the length of the hold.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                required:
                - servedSeconds
                - since
                - totalSeconds
                type: object
              inquiry:
                description: inquiry is the latest verification of this peer.
                properties:
                  number:
                    description: number is what the peer and its witnesses must acknowledge.
                    format: int64
                    type: integer
                  open:
                    description: open is true while acknowledgements are awaited.
                    type: boolean
                  previous:
                    description: previous is the number before, which still counts
                      while this one is open.
                    format: int64
                    type: integer
                required:
                - number
                type: object
              message:
                description: message says who saw what, and in which direction.
                type: string
              proven:
                description: proven is true once witnesses have proven the peer, and
                  until it is next demoted.
                type: boolean
              publicKey:
                description: publicKey is the key announced under the accepted epoch.
                maxLength: 44
                pattern: ^[A-Za-z0-9+/]{43}=$
                type: string
              reason:
                description: reason is one stable CamelCase word for why the peer
                  is in this state.
                type: string
              relapses:
                description: |-
                  relapses counts demotions that closely followed a recovery. Each makes the
                  peer stay good for longer before it returns.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              serviceFailover:
                description: serviceFailover lists the Service pods of a failing node.
                properties:
                  kept:
                    description: kept are the pods that a rule keeps in their Services.
                    items:
                      description: KeptPod is a pod that stays in its Services although
                        its node is failing.
                      properties:
                        pod:
                          description: pod is namespace/name.
                          type: string
                        reason:
                          description: reason is one stable CamelCase word for the
                            rule that keeps it.
                          type: string
                      required:
                      - pod
                      - reason
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  unlistedPods:
                    description: unlistedPods counts the pods beyond the first 256,
                      which are handled like the others.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  withdrawn:
                    description: withdrawn are the pods that are out of their Services,
                      each as namespace/name.
                    items:
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              silence:
                description: |-
                  silence is present while the node is SUSPECT or INACTIVE with no proof of life.
                  It is absent for a fault of the prober alone.
                properties:
                  seconds:
                    description: |-
                      seconds is its duration, which evict-after is compared with. It is stored in steps that grow with it,
                      and a new controller continues from it. Time in which no controller could observe the API server is not counted.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  since:
                    description: since is when the period began, by the API server's
                      clock.
                    format: date-time
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: self >= timestamp('0001-01-01T00:00:00Z')
                required:
                - seconds
                - since
                type: object
              state:
                description: |-
                  state is ACTIVE, SUSPECT (its witnesses cannot reach it) or INACTIVE (it
                  stayed SUSPECT, with no proof of life, for the whole dead hold).
                enum:
                - ACTIVE
                - SUSPECT
                - INACTIVE
                type: string
              tally:
                description: tally is how many witnesses have proof of the peer, out
                  of those that report, such as 3/4.
                type: string
              targets:
                description: targets are the peers that this one must probe.
                items:
                  description: |-
                    Contact is all that a prober needs to talk to one neighbour, so that it
                    watches no Peer but its own.
                  properties:
                    endpoint:
                      description: endpoint is where the neighbour listens.
                      type: string
                    epoch:
                      description: epoch is the neighbour's accepted epoch.
                      format: int64
                      type: integer
                    inquiry:
                      description: |-
                        inquiry is the nonce that the target must sign into its answers. It is set only for
                        a prober that does not watch the VerificationRound.
                      format: int64
                      type: integer
                    name:
                      description: name is the neighbour's Peer.
                      type: string
                    podAddress:
                      description: podAddress is the IP address of a target's replacement
                        pod, whose prober has not announced itself.
                      type: string
                    publicKey:
                      description: publicKey verifies what the neighbour signs.
                      maxLength: 44
                      pattern: ^[A-Za-z0-9+/]{43}=$
                      type: string
                    seeds:
                      description: seeds are where to look for an external peer.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    uid:
                      description: uid is that Peer's UID, which scopes its epochs.
                        An external peer has none here.
                      type: string
                  required:
                  - name
                  - publicKey
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              witnesses:
                description: witnesses are the peers that probe this one.
                items:
                  description: |-
                    Contact is all that a prober needs to talk to one neighbour, so that it
                    watches no Peer but its own.
                  properties:
                    endpoint:
                      description: endpoint is where the neighbour listens.
                      type: string
                    epoch:
                      description: epoch is the neighbour's accepted epoch.
                      format: int64
                      type: integer
                    inquiry:
                      description: |-
                        inquiry is the nonce that the target must sign into its answers. It is set only for
                        a prober that does not watch the VerificationRound.
                      format: int64
                      type: integer
                    name:
                      description: name is the neighbour's Peer.
                      type: string
                    podAddress:
                      description: podAddress is the IP address of a target's replacement
                        pod, whose prober has not announced itself.
                      type: string
                    publicKey:
                      description: publicKey verifies what the neighbour signs.
                      maxLength: 44
                      pattern: ^[A-Za-z0-9+/]{43}=$
                      type: string
                    seeds:
                      description: seeds are where to look for an external peer.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    uid:
                      description: uid is that Peer's UID, which scopes its epochs.
                        An external peer has none here.
                      type: string
                  required:
                  - name
                  - publicKey
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              writeLagSeconds:
                description: |-
                  writeLagSeconds is how late the API server has stored the probers' writes in the last minute, from 2 up
                  and rounded up to a power of two. Only the first Peer by name has it, for the next leader.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.nodeName
          message: must equal metadata.name
          rule: '!has(self.spec.nodeName) || self.spec.nodeName == self.metadata.name'
    selectableFields:
    - jsonPath: .status.state
    served: true
    storage: true
    subresources:
      status: {}
