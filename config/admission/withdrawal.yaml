# The kubelet of an isolated node would set a withdrawn pod Ready again within 10 s.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: peerwatch-withdrawal
spec:
  # A fault in this policy must never block a pod's status.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods/status]
  # The API server converts the pod again for each later stage of a policy, so a withdrawal itself must not match.
  matchConditions:
    - name: withdrawn
      expression: >-
        object.status.?conditions.orValue([]).exists(c,
        c.type == 'peerwatch.io/Reachable' && c.status == 'False' && c.?reason.orValue('') == 'Withdrawn')
    - name: ready
      expression: object.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
  validations:
    - expression: oldObject.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
      message: peerwatch has withdrawn this pod from its Services, because the other nodes cannot reach its node
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: peerwatch-withdrawal
spec:
  policyName: peerwatch-withdrawal
  validationActions: [Deny]
