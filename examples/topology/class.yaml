# A class with one patch of its own and one library, and its templates.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: harbour
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: harbour}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: harbour}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: harbour}
  workers:
    machineDeployments:
    - class: standard
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: harbour}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: harbour}
  variables:
  - name: workerSize
    required: true
    schema:
      openAPIV3Schema: {type: string, default: c6i.large}
  patches:
  - name: worker-size
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AWSMachineTemplate
        matchResources:
          machineDeploymentClass: {names: [standard]}
      jsonPatches:
      - {op: replace, path: /spec/template/spec/instanceType, valueFrom: {variable: workerSize}}
  - name: baseline
    external:
      generatePatchesExtension: generate-patches.keelson
      discoverVariablesExtension: discover-variables.keelson
      settings: {library: baseline-v1}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata:
  name: harbour
spec:
  template:
    spec: {region: eu-north-1}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: harbour
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs: [{name: cloud-provider, value: external}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: harbour
spec:
  template:
    spec: {instanceType: m6i.xlarge}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: harbour
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: '{{ ds.meta_data.local_hostname }}'
          kubeletExtraArgs: [{name: cloud-provider, value: external}]
