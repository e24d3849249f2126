---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: machines
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicybindings
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters/finalizers
  - machines/finalizers
  - machinesets/finalizers
  verbs:
  - update
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  - machinesets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - cluster.x-k8s.io
  - machine.openshift.io
  resources:
  - machines/status
  - machinesets/status
  verbs:
  - patch
- apiGroups:
  - config.openshift.io
  resources:
  - clusterversions
  - featuregates
  - infrastructures
  verbs:
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - cluster-capi-operator-leader
  - machine-api-migration-leader
  resources:
  - leases
  verbs:
  - get
  - update
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsclusters
  - azureclusters
  - gcpclusters
  - ibmpowervsclusters
  - metal3clusters
  - nutanixclusters
  - openstackclusters
  - vsphereclusters
  verbs:
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsmachines
  - azuremachines
  - gcpmachines
  - ibmpowervsmachines
  - metal3machines
  - nutanixmachines
  - openstackmachines
  - vspheremachines
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsmachines/status
  - azuremachines/status
  - gcpmachines/status
  - ibmpowervsmachines/status
  - metal3machines/status
  - nutanixmachines/status
  - openstackmachines/status
  - openstackservers
  - vspheremachines/status
  - vspherevms
  verbs:
  - patch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - awsmachinetemplates
  - azuremachinetemplates
  - gcpmachinetemplates
  - ibmpowervsmachinetemplates
  - metal3machinetemplates
  - nutanixmachinetemplates
  - openstackmachinetemplates
  - vspheremachinetemplates
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - machine.openshift.io
  resources:
  - machines
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - machine.openshift.io
  resources:
  - machinesets
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - machine.openshift.io
  resources:
  - machinesets/finalizers
  verbs:
  - update
