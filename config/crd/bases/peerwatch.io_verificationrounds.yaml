---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: verificationrounds.peerwatch.io
spec:
  group: peerwatch.io
  names:
    kind: VerificationRound
    listKind: VerificationRoundList
    plural: verificationrounds
    singular: verificationround
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          VerificationRound asks suspected peers and their witnesses to show that they are alive now. There is one, named
          cluster, and every prober watches it. The controller writes it at most once a second, and only when a peer has a new nonce.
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
            description: spec is written by the controller only.
            properties:
              suspects:
                description: |-
                  suspects are the peers whose proofs must contain a nonce. Being listed does not mean that a peer is failing:
                  it stays until the first write after it has been healthy for the lifetime of a report.
                items:
                  description: Suspect is the latest verification of one peer.
                  properties:
                    name:
                      description: name is the Peer.
                      type: string
                    nonce:
                      description: nonce is the random number that the peer and its
                        witnesses must acknowledge, and that the peer must sign into
                        its answers.
                      format: int64
                      type: integer
                    renewOnly:
                      description: renewOnly is true if a witness that reports the
                        peer as failed need not report again. It is set in a mass
                        failure.
                      type: boolean
                  required:
                  - name
                  - nonce
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be cluster
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
