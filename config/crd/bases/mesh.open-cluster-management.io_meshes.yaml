---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: meshes.mesh.open-cluster-management.io
spec:
  group: mesh.open-cluster-management.io
  names:
    kind: Mesh
    listKind: MeshList
    plural: meshes
    singular: mesh
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .spec.controlPlane.version
      name: Version
      type: string
    - jsonPath: .spec.meshProvider
      name: Provider
      type: string
    - jsonPath: .spec.controlPlane.peers[*].name
      name: Peers
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'Mesh is a service mesh: its operators, its control plane, its
          members and its peers.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              MeshSpec is the mesh that is wanted. The schema takes whatever multicluster-mesh-addon's
              took, so faults are reported in the Accepted condition.
            properties:
              adopt:
                description: adopt lets the Mesh manage objects of the right names
                  that exist already. They outlive it.
                type: boolean
              cluster:
                description: cluster is the cluster that the Mesh is meant for. A
                  Keelson that was given another name creates nothing.
                type: string
              controlPlane:
                description: ControlPlane describes the control plane.
                properties:
                  components:
                    description: components lists exactly what runs. If it is empty,
                      the profile decides.
                    items:
                      type: string
                    type: array
                  namespace:
                    description: namespace is needed, is created if it is missing,
                      and cannot be changed.
                    type: string
                    x-kubernetes-validations:
                    - message: the control plane cannot move; create another Mesh
                      rule: size(oldSelf) == 0 || self == oldSelf
                  peers:
                    description: peers are the meshes to federate with, on OpenShift
                      Service Mesh 2.
                    items:
                      description: |-
                        Peer is another mesh. Its details come from that Mesh's status; Keelson fills
                        them in itself for a Mesh in this cluster that lists this one.
                      properties:
                        addresses:
                          description: addresses are the IP addresses or host names
                            of the federation ingress.
                          items:
                            type: string
                          type: array
                        cluster:
                          description: cluster is the other Mesh's cluster.
                          type: string
                        controlPlaneNamespace:
                          description: controlPlaneNamespace is part of the identity
                            of the federation egress.
                          type: string
                        exports:
                          description: exports are the services that the peer may
                            import. The first match wins.
                          items:
                            description: Export picks services of a namespace, by
                              name or by selector.
                            properties:
                              alias:
                                description: alias is the name that the peer sees.
                                properties:
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                type: object
                              name:
                                type: string
                              namespace:
                                type: string
                              selector:
                                description: selector takes the place of name.
                                properties:
                                  matchExpressions:
                                    description: matchExpressions is a list of label
                                      selector requirements. The requirements are
                                      ANDed.
                                    items:
                                      description: |-
                                        A label selector requirement is a selector that contains values, a key, and an operator that
                                        relates the key and values.
                                      properties:
                                        key:
                                          description: key is the label key that the
                                            selector applies to.
                                          type: string
                                        operator:
                                          description: |-
                                            operator represents a key's relationship to a set of values.
                                            Valid operators are In, NotIn, Exists and DoesNotExist.
                                          type: string
                                        values:
                                          description: |-
                                            values is an array of string values. If the operator is In or NotIn,
                                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                            the values array must be empty. This array is replaced during a strategic
                                            merge patch.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    description: |-
                                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          type: array
                        imports:
                          description: imports are the services to take from those
                            that the peer exports. The first match wins.
                          items:
                            description: Import picks services by the names that the
                              peer exports them under.
                            properties:
                              alias:
                                description: alias is the name in this mesh.
                                properties:
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                type: object
                              domainSuffix:
                                description: domainSuffix replaces svc.<peer>-imports.local.
                                type: string
                              importAsLocal:
                                description: importAsLocal adds the peer's endpoints
                                  to the local service of the same name.
                                type: boolean
                              name:
                                type: string
                              namespace:
                                type: string
                            type: object
                          type: array
                        locality:
                          description: locality is where imported services are taken
                            to be, for failover.
                          properties:
                            region:
                              type: string
                            subzone:
                              type: string
                            zone:
                              type: string
                          type: object
                        name:
                          description: name is the other Mesh's name.
                          type: string
                        rootCertConfigMap:
                          description: rootCertConfigMap names a ConfigMap, in this
                            Mesh's namespace, with the peer's root certificate under
                            root-cert.pem.
                          type: string
                        trustDomain:
                          description: trustDomain must differ from the other mesh's.
                            The default is cluster.local.
                          type: string
                      type: object
                    type: array
                  profiles:
                    description: profiles are the operator's presets. Istio takes
                      one.
                    items:
                      type: string
                    type: array
                  revision:
                    description: revision names the Istio object and its revision.
                      The default is the Mesh's name.
                    type: string
                  version:
                    description: version is v2.Y for OpenShift Service Mesh 2, or
                      Istio's vX.Y.Z or vX.Y-latest.
                    type: string
                type: object
              meshConfig:
                description: MeshConfig holds settings of the whole mesh.
                properties:
                  proxyConfig:
                    description: ProxyConfig holds settings of every proxy.
                    properties:
                      accessLogging:
                        description: AccessLogging describes the proxies' access log.
                        properties:
                          encoding:
                            description: encoding is TEXT or JSON.
                            type: string
                          file:
                            description: file turns the log on, usually with /dev/stdout.
                            type: string
                          format:
                            description: format is an Envoy format string.
                            type: string
                        type: object
                    type: object
                  trustDomain:
                    description: trustDomain is the domain of workloads' identities.
                      The default is cluster.local.
                    type: string
                type: object
              meshMemberRoll:
                description: meshMemberRoll lists the member namespaces.
                items:
                  type: string
                type: array
              meshProvider:
                description: meshProvider is "Openshift Service Mesh", the default,
                  or "Upstream Istio" or "Community Istio".
                type: string
              operator:
                description: Operator says how OLM installs the mesh operator. Each
                  default depends on the provider.
                properties:
                  channel:
                    description: channel is the package's channel.
                    type: string
                  install:
                    description: install is IfMissing, the default, or Never.
                    type: string
                  installPlanApproval:
                    description: installPlanApproval is Automatic, the default, or
                      Manual. Keelson never approves a plan.
                    type: string
                  name:
                    description: name is the OLM package.
                    type: string
                  namespace:
                    description: namespace holds the Subscription.
                    type: string
                  source:
                    description: source is the CatalogSource.
                    type: string
                  sourceNamespace:
                    description: sourceNamespace holds the CatalogSource.
                    type: string
                  startingCSV:
                    description: startingCSV is the first version to install. It stays
                      only with Manual approval.
                    type: string
                type: object
              trustDomain:
                description: trustDomain is another place for meshConfig.trustDomain.
                type: string
            type: object
          status:
            description: MeshStatus says how far the mesh has come, and what it is
              waiting for.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: observedGeneration is the generation that the status
                  is about.
                format: int64
                type: integer
              peers:
                description: peers has an entry for each peer.
                items:
                  description: PeerStatus is the state of the link to one peer.
                  properties:
                    connected:
                      type: boolean
                    message:
                      type: string
                    name:
                      type: string
                    offer:
                      description: offer is what the peer's Mesh must say of this
                        one, in its own peers.
                      properties:
                        addresses:
                          description: addresses are the IP addresses or host names
                            of the federation ingress.
                          items:
                            type: string
                          type: array
                        controlPlaneNamespace:
                          description: controlPlaneNamespace is part of the identity
                            of the federation egress.
                          type: string
                        trustDomain:
                          description: trustDomain must differ from the other mesh's.
                            The default is cluster.local.
                          type: string
                      type: object
                    reason:
                      type: string
                  required:
                  - connected
                  - name
                  type: object
                type: array
              readiness:
                description: Readiness is the state of the control plane's components.
                properties:
                  components:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: components lists their names under ready, unready
                      and pending.
                    type: object
                type: object
              rootCertificate:
                description: rootCertificate is this mesh's root certificate in PEM,
                  which its peers must be given.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
