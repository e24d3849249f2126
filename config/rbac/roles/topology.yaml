---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: topology
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  verbs:
  - list
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - runtime.cluster.x-k8s.io
  resourceNames:
  - keelson
  resources:
  - extensionconfigs
  verbs:
  - create
  - delete
  - list
  - patch
  - watch
- apiGroups:
  - topology.keelson.dev
  resources:
  - patchlibraries
  verbs:
  - list
  - watch
- apiGroups:
  - topology.keelson.dev
  resources:
  - patchlibraries/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: topology
  namespace: system
rules:
- apiGroups:
  - ""
  resourceNames:
  - keelson-extension-tls
  resources:
  - secrets
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resourceNames:
  - keelson-extension
  resources:
  - services
  verbs:
  - list
  - watch
