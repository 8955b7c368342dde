# All probers share one ServiceAccount, so RBAC cannot tell them apart. Their tokens can: each names its pod's node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: peerwatch-prober
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [peerwatch.io]
        apiVersions: ["*"]
        operations: ["*"]
        resources: ["*/*"]
  matchConditions:
    - name: prober
      expression: request.userInfo.username == 'system:serviceaccount:peerwatch:peerwatch-prober'
  variables:
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
    - name: isPeer
      expression: request.resource.resource == 'peers'
    - name: before
      expression: "oldObject != null ? oldObject : dyn({'metadata': {}, 'spec': {}})"
    # As in PeerObservationSpec.ObjectName.
    - name: prefix
      expression: "(size(variables.node) > 235 ? variables.node.substring(0, 235) + '0' : variables.node) + '.'"
  validations:
    - expression: variables.node != ''
      message: a prober's token must be bound to a pod on a node
      reason: Forbidden
    - expression: request.operation in ['CREATE', 'UPDATE'] && request.?subResource.orValue('') == ''
      message: a prober may not delete, or write status
      reason: Forbidden
    - expression: >-
        !variables.isPeer || object.metadata.name == variables.node && object.spec.?nodeName.orValue('') == variables.node
      messageExpression: "'the prober on ' + variables.node + ' may write only the Peer of that node'"
      reason: Forbidden
    - expression: >-
        object.spec.?override == variables.before.spec.?override && object.spec.?external == variables.before.spec.?external
      message: spec.override and spec.external are the operator's
      reason: Forbidden
    - expression: >-
        variables.isPeer || [object, oldObject].all(o, o == null || o.spec.?carrier.orValue(o.spec.observer) == variables.node)
      messageExpression: "'the prober on ' + variables.node + ' may write only what that node observes or carries'"
      reason: Forbidden
    - expression: >-
        variables.isPeer || object.metadata.name.startsWith(variables.prefix) &&
        object.metadata.name.substring(size(variables.prefix)).matches('^[0-9a-f]{16}$')
      messageExpression: "'the name must be ' + variables.prefix + ' and 16 hex digits'"
      reason: Forbidden
    - expression: >-
        oldObject != null || size(object.metadata.?ownerReferences.orValue([])) == 1 &&
        object.metadata.ownerReferences.all(o, o.name == variables.node && !o.?blockOwnerDeletion.orValue(false) &&
        o.apiVersion + '/' + o.kind == (variables.isPeer ? 'v1/Node' : 'peerwatch.io/v1alpha1/Peer'))
      message: the only owner of a Peer is its Node, and of a PeerObservation its writer's Peer
      reason: Forbidden
    # A new owner UID would have the Peer deleted, and an operator's override with it.
    - expression: oldObject == null || object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
      message: a prober may not change owners
      reason: Forbidden
    - expression: >-
        object.metadata.?labels == variables.before.metadata.?labels &&
        object.metadata.?annotations == variables.before.metadata.?annotations &&
        object.metadata.?finalizers == variables.before.metadata.?finalizers
      message: a prober may not change labels, annotations or finalizers
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: peerwatch-prober
spec:
  policyName: peerwatch-prober
  validationActions: [Deny]
