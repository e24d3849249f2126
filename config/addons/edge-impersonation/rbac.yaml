# Lets Keelson act as the service account that an EdgeApplication names.
# To grant that in some namespaces only, bind the role there with RoleBindings instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keelson-edge-impersonation
rules:
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keelson-edge-impersonation
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-edge-impersonation}
subjects:
- {kind: ServiceAccount, name: keelson-controller-manager, namespace: keelson-system}
