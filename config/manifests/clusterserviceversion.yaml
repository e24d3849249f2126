# "make bundle" adds the version, the image, the icon, the examples, the Deployment and the permissions.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    capabilities: Basic Install
    categories: OpenShift Optional,Cloud Provider,Networking
    description: Moves machines between the Machine API and Cluster API, installs service meshes, and serves ClusterClass patches.
    repository: https://github.com/keelson-operator/keelson
    operatorframework.io/suggested-namespace: keelson-system
spec:
  displayName: Keelson
  description: |
    Keelson is one operator for OpenShift and Cluster API platforms.

    * **Machines.** It mirrors Machines and MachineSets between the Machine API and Cluster API, and hands them over without ending an instance.
    * **Meshes.** One Mesh installs a service mesh, with its members and peers.
    * **Patch libraries.** A PatchLibrary holds variables and patches for any ClusterClass.

    Each controller starts when its APIs are served, and stands by while the component that it replaces runs.
    Running the OpenShift API server, and per-site workload overrides, need add-ons that an administrator applies.

    Install it in the namespace `keelson-system`. To remove it, run `keelson uninstall`, which also releases its finalizers and policies.
  keywords: [machine-api, cluster-api, clusterclass, service-mesh, openshift]
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: Keelson
    url: https://github.com/keelson-operator/keelson
  links:
  - {name: Manual, url: "https://github.com/keelson-operator/keelson/tree/main/docs"}
  installModes:
  - {type: OwnNamespace, supported: false}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
    - name: meshes.mesh.open-cluster-management.io
      kind: Mesh
      version: v1alpha1
      displayName: Mesh
      description: A service mesh, with its operators, control plane, members and peers.
      resources:
      - {kind: Subscription, version: v1alpha1, name: ""}
      - {kind: ServiceMeshControlPlane, version: v2, name: ""}
      - {kind: Istio, version: v1, name: ""}
      specDescriptors:
      - {path: meshProvider, displayName: Provider, description: OpenShift Service Mesh or community Istio.}
      - {path: controlPlane, displayName: Control plane, description: "Its namespace, version, components and peers."}
      - {path: meshMemberRoll, displayName: Members, description: The namespaces that join the mesh.}
      - {path: meshConfig, displayName: Configuration, description: The trust domain and the proxies' access log.}
      - {path: operator, displayName: Operator, description: Where OLM finds the mesh operator.}
      - path: adopt
        displayName: Adopt
        description: Manage a control plane that exists already.
        x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:booleanSwitch"]
      statusDescriptors:
      - path: conditions
        displayName: Conditions
        description: What the mesh is waiting for.
        x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]
      - {path: peers, displayName: Peers, description: Whether each peer is connected.}
    - name: patchlibraries.topology.keelson.dev
      kind: PatchLibrary
      version: v1alpha1
      displayName: Patch library
      description: Variables and patches that any ClusterClass can use.
      specDescriptors:
      - {path: variables, displayName: Variables, description: What a Cluster may set.}
      - {path: patches, displayName: Patches, description: "The changes to templates, in order."}
      statusDescriptors:
      - path: conditions
        displayName: Conditions
        description: Whether the library can be served.
        x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]
