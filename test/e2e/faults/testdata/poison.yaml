# The API server stores each of these. The annotation holds what Keelson must say in its status.
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  name: poisoned
  namespace: openshift-machine-api
  annotations: {test.keelson.dev/status: instanceType}
spec:
  providerSpec:
    value: {kind: AWSMachineProviderConfig, instanceType: [7], blockDevices: [null], tags: {}}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: poisoned
  namespace: openshift-machine-api
  annotations: {test.keelson.dev/status: providerSpec}
spec:
  replicas: 0
  selector:
    matchExpressions: [{key: "not a key", operator: Perhaps}]
  template: {spec: {providerSpec: {}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: poisoned-native, namespace: openshift-cluster-api}
spec:
  clusterName: nowhere
  bootstrap: {dataSecretName: missing}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: Unheard, name: poisoned}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: poisoned-native, namespace: openshift-cluster-api}
spec:
  clusterName: nowhere
  replicas: 0
  selector: {}
  template:
    spec:
      clusterName: nowhere
      bootstrap: {dataSecretName: missing}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: Unheard, name: poisoned}
---
apiVersion: mesh.open-cluster-management.io/v1alpha1
kind: Mesh
metadata:
  name: poisoned
  namespace: keelson-system
  annotations: {test.keelson.dev/status: spec.controlPlane}
spec:
  controlPlane:
    namespace: "not a/name"
    version: "v2.{{"
    peers: [{name: shop}, {name: shop}, {name: poisoned}]
  meshMemberRoll: [shop-front, ""]
---
# The quantity fits the CRD's pattern, and no parser takes it.
apiVersion: maistra.io/v2
kind: ServiceMeshControlPlane
metadata: {name: poisoned, namespace: default}
spec:
  gateways:
    additionalIngress:
      side:
        service: {ports: [{port: 443}]}
        runtime: {container: {resources: {requests: {cpu: "1e1.5"}}}}
---
apiVersion: apps.kubeedge.io/v1alpha1
kind: NodeGroup
metadata:
  name: poisoned
  annotations: {test.keelson.dev/status: Ready}
spec:
  nodes: ["not a/node"]
  matchLabels: {"not a key": "not a value"}
---
apiVersion: apps.kubeedge.io/v1alpha1
kind: EdgeApplication
metadata:
  name: poisoned
  namespace: default
  annotations:
    test.keelson.dev/status: manifests
    apps.kubeedge.io/last-contained-resources: '[{"kind": 7}'
spec:
  workloadTemplate:
    manifests:
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: poisoned}, spec: {replicas: many, template: 7}}
    - {apiVersion: a/b/c, kind: ""}
  workloadScope:
    targetNodeGroups:
    - name: north
      overriders:
        replicas: 99999999999
        resourcesOverriders: [{containerName: main, value: {limits: {cpu: "1e1.5"}}}]
---
apiVersion: topology.keelson.dev/v1alpha1
kind: PatchLibrary
metadata:
  name: poisoned
  annotations: {test.keelson.dev/status: template}
spec:
  patches:
  - name: broken
    definitions:
    - selector: {apiVersion: example.com/v1, kind: SampleTemplate, matchResources: {controlPlane: true}}
      jsonPatches: [{op: add, path: /spec/a, valueFrom: {template: "{{ end"}}]
---
# No CRD can describe a schema's nested properties, so a slip in them is stored.
apiVersion: topology.keelson.dev/v1alpha1
kind: PatchLibrary
metadata:
  name: poisoned-schema
  annotations: {test.keelson.dev/status: required}
spec:
  variables:
  - name: proxy
    required: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          host: {type: string, required: true}
  patches:
  - name: sound
    definitions:
    - selector: {apiVersion: example.com/v1, kind: SampleTemplate, matchResources: {controlPlane: true}}
      jsonPatches: [{op: add, path: /spec/a, value: 1}]
