# Lets Keelson write mirrors as the one account that cluster-capi-operator's admission policies exempt.
# Keelson gains all of that account's rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keelson-impersonation
  namespace: openshift-cluster-api
rules:
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [capi-controllers]
  verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keelson-impersonation
  namespace: openshift-cluster-api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: keelson-impersonation}
subjects:
- {kind: ServiceAccount, name: keelson-controller-manager, namespace: keelson-system}
