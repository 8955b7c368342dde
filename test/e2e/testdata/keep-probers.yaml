# Stops a rollout halfway, by refusing to delete the prober pods of two nodes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: keep-probers
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {app.kubernetes.io/component: prober}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}
  validations:
    - expression: "!(oldObject.spec.nodeName in ['node-3', 'node-4'])"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: keep-probers
spec:
  policyName: keep-probers
  validationActions: [Deny]
