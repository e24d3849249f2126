# An application with a kind that Keelson does not write with its own rights.
# It needs config/addons/edge-impersonation.
apiVersion: v1
kind: ServiceAccount
metadata: {name: deployer, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: deployer, namespace: default}
rules:
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, create, patch, delete]
# Where the OwnerReferencesPermissionEnforcement plugin is on, as on OpenShift.
- apiGroups: [apps.kubeedge.io]
  resources: [edgeapplications/finalizers]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}
subjects:
- {kind: ServiceAccount, name: deployer, namespace: default}
---
apiVersion: apps.kubeedge.io/v1alpha1
kind: EdgeApplication
metadata:
  name: signage-budget
  namespace: default
  annotations:
    keelson.dev/service-account: deployer
spec:
  workloadTemplate:
    manifests:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata:
        name: player
      spec:
        maxUnavailable: 1
        selector:
          matchLabels: {app: player}
  workloadScope: {}
