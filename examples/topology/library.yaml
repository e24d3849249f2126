# Patches for any kubeadm-based class. A change is a new library: baseline-v2.
apiVersion: topology.keelson.dev/v1alpha1
kind: PatchLibrary
metadata:
  name: baseline-v1
spec:
  variables:
  - name: maxPods
    required: true
    schema:
      openAPIV3Schema: {type: integer, minimum: 10, default: 110}
  - name: registryMirrors
    required: false
    schema:
      openAPIV3Schema:
        type: object
        additionalProperties: {type: string}
  patches:
  - name: kubelet
    definitions:
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources:
          machineDeploymentClass: {names: ["*"]}
          machinePoolClass: {names: ["*"]}
      jsonPatches:
      - op: append
        path: /spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs
        valueFrom:
          template: |
            - {name: read-only-port, value: "0"}
            - {name: max-pods, value: {{ .maxPods | int | quote }}}
  - name: mirrors
    enabledIf: '{{ not (empty .registryMirrors) }}'
    definitions:
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources:
          machineDeploymentClass: {names: ["*"]}
          machinePoolClass: {names: ["*"]}
      jsonPatches:
      - op: append
        path: /spec/template/spec/files
        valueFrom:
          template: |
            {{- range $registry, $mirror := .registryMirrors }}
            - path: {{ printf "/etc/containerd/certs.d/%s/hosts.toml" $registry | toJson }}
              content: {{ printf "[host.%q]\n" $mirror | toJson }}
            {{- end }}
