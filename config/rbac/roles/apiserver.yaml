---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: apiserver
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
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
  - openshift-apiserver
  resources:
  - namespaces
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  - serviceaccounts
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - openshift-apiserver-sa
  resources:
  - serviceaccounts
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resourceNames:
  - api
  resources:
  - services
  verbs:
  - create
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apiregistration.k8s.io
  resources:
  - apiservices
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - apiregistration.k8s.io
  resourceNames:
  - v1.apps.openshift.io
  - v1.build.openshift.io
  resources:
  - apiservices
  verbs:
  - delete
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resourceNames:
  - apiserver
  resources:
  - deployments
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - config.openshift.io
  resources:
  - apiservers
  - clusteroperators
  - clusterversions
  - featuregates
  - images
  - infrastructures
  - ingresses
  - projects
  - proxies
  verbs:
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resourceNames:
  - openshift-apiserver
  resources:
  - clusteroperators
  verbs:
  - create
  - patch
- apiGroups:
  - config.openshift.io
  resourceNames:
  - openshift-apiserver
  resources:
  - clusteroperators/status
  verbs:
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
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
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resourceNames:
  - allow-apiserver
  - default-deny
  resources:
  - networkpolicies
  verbs:
  - create
  - patch
- apiGroups:
  - operator.openshift.io
  resources:
  - openshiftapiservers
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - operator.openshift.io
  resources:
  - openshiftapiservers/status
  verbs:
  - patch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - policy
  resourceNames:
  - openshift-apiserver-pdb
  resources:
  - poddisruptionbudgets
  verbs:
  - create
  - delete
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterrolebindings
  verbs:
  - list
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - system:openshift:openshift-apiserver
  resources:
  - clusterrolebindings
  verbs:
  - create
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - cluster-admin
  resources:
  - clusterroles
  verbs:
  - bind
