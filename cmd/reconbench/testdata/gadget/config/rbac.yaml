apiVersion: v1
kind: ServiceAccount
metadata: {name: manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: manager}
rules:
  - {apiGroups: [reconbench.test], resources: [gadgets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps, endpoints, pods], verbs: [get, create, patch]}
  - {apiGroups: [apps, coordination.k8s.io], resources: [deployments, leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager}
subjects: [{kind: ServiceAccount, name: manager}]
