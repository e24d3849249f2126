---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster
rules:
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingwebhookconfigurations
  verbs:
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters/status
  verbs:
  - patch
- apiGroups:
  - config.openshift.io
  resources:
  - clusteroperators
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - config.openshift.io
  resources:
  - clusteroperators/status
  verbs:
  - patch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsclusters
  - azureclusteridentities
  - azureclusters
  - gcpclusters
  - ibmpowervsclusters
  - metal3clusters
  - nutanixclusters
  - openstackclusters
  - vsphereclusters
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsclusters/status
  - azureclusters/status
  - gcpclusters/status
  - ibmpowervsclusters/status
  - metal3clusters/status
  - nutanixclusters/status
  - vsphereclusters/status
  verbs:
  - patch
- apiGroups:
  - machine.openshift.io
  resources:
  - controlplanemachinesets
  verbs:
  - list
  - watch
