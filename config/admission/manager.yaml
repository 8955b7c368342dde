# RBAC can only grant the status of every pod. This confines the controller to the writes of internal/readiness.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: peerwatch-manager
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods/status]
  matchConditions:
    - name: manager
      expression: request.userInfo.username == 'system:serviceaccount:peerwatch:peerwatch-manager'
  variables:
    - name: before
      expression: oldObject.status.?conditions.orValue([])
    - name: after
      expression: object.status.?conditions.orValue([])
    - name: wasReady
      expression: variables.before.exists(c, c.type == 'Ready' && c.status == 'True')
    - name: isReady
      expression: variables.after.exists(c, c.type == 'Ready' && c.status == 'True')
    - name: reachableBefore
      expression: variables.before.filter(c, c.type == 'peerwatch.io/Reachable')
    - name: reachableAfter
      expression: variables.after.filter(c, c.type == 'peerwatch.io/Reachable')
    - name: withdraws
      expression: >-
        variables.wasReady && !variables.isReady && variables.reachableAfter.map(c, c.status) == ['False'] &&
        oldObject.metadata.?labels[?'peerwatch.io/service-failover'].orValue('') != 'false'
    - name: wouldBeReady
      expression: >-
        (['ContainersReady'] + oldObject.spec.?readinessGates.orValue([]).map(g, g.conditionType)).all(t,
        variables.before.exists(c, c.type == t && c.status == 'True'))
    - name: restores
      expression: >-
        size(variables.reachableBefore) > 0 && size(variables.reachableAfter) == 0 &&
        (variables.isReady == variables.wasReady || variables.isReady && variables.wouldBeReady)
    - name: marksEvicted
      expression: >-
        oldObject.metadata.?labels[?'peerwatch.io/evict'].orValue('') == 'true' && has(oldObject.metadata.deletionTimestamp) &&
        !variables.isReady && variables.reachableAfter == variables.reachableBefore
  validations:
    - expression: variables.withdraws || variables.restores || variables.marksEvicted
      message: the controller may only withdraw a Ready pod that has not opted out, restore a withdrawn pod, or mark an evicted pod not Ready
      reason: Forbidden
    - expression: >-
        [variables.before, variables.after].all(conditions, conditions.all(c,
        c.type in ['Ready', 'peerwatch.io/Reachable'] || c in variables.before && c in variables.after))
      message: the controller may change only the conditions Ready and peerwatch.io/Reachable
      reason: Forbidden
    - expression: >-
        [dyn(object.status), dyn(oldObject.status)].all(status, status.all(field,
        field == 'conditions' || dyn(object.status)[?field] == dyn(oldObject.status)[?field])) &&
        ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(field, dyn(object.metadata)[?field] == dyn(oldObject.metadata)[?field])
      message: the controller may change nothing in a pod but its conditions
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: peerwatch-manager
spec:
  policyName: peerwatch-manager
  validationActions: [Deny]
