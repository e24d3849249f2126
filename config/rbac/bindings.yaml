apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: machines
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: machines}
subjects:
- {kind: ServiceAccount, name: controller-manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster}
subjects:
- {kind: ServiceAccount, name: controller-manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: admission
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admission}
subjects:
- {kind: ServiceAccount, name: controller-manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: topology
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: topology}
subjects:
- {kind: ServiceAccount, name: controller-manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: topology
  namespace: system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: topology}
subjects:
- {kind: ServiceAccount, name: controller-manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: mesh
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mesh}
subjects:
- {kind: ServiceAccount, name: controller-manager, namespace: system}
