---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: edgeapplications.apps.kubeedge.io
spec:
  group: apps.kubeedge.io
  names:
    kind: EdgeApplication
    listKind: EdgeApplicationList
    plural: edgeapplications
    shortNames:
    - eapp
    singular: edgeapplication
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: EdgeApplication is a set of manifests, and how their workloads
          differ at each site.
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
            description: EdgeApplicationSpec says what to run, and where.
            properties:
              workloadScope:
                description: WorkloadScope lists the targets. Each gets its own copy
                  of every workload.
                properties:
                  targetNodeGroups:
                    items:
                      description: TargetNodeGroup places a copy on the members of
                        a NodeGroup.
                      properties:
                        name:
                          description: Name is the NodeGroup's.
                          type: string
                        overriders:
                          description: Overriders say how one target's copies differ
                            from the manifests. Rules run in list order.
                          properties:
                            argsOverriders:
                              items:
                                description: CommandArgsOverrider changes a container's
                                  command or arguments.
                                properties:
                                  containerName:
                                    type: string
                                  operator:
                                    description: Operator add appends the values,
                                      and remove deletes every element that equals
                                      one.
                                    enum:
                                    - add
                                    - remove
                                    type: string
                                  value:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - containerName
                                - operator
                                type: object
                              type: array
                            commandOverriders:
                              items:
                                description: CommandArgsOverrider changes a container's
                                  command or arguments.
                                properties:
                                  containerName:
                                    type: string
                                  operator:
                                    description: Operator add appends the values,
                                      and remove deletes every element that equals
                                      one.
                                    enum:
                                    - add
                                    - remove
                                    type: string
                                  value:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - containerName
                                - operator
                                type: object
                              type: array
                            envOverriders:
                              items:
                                description: EnvOverrider changes a container's environment.
                                properties:
                                  containerName:
                                    type: string
                                  operator:
                                    description: Operator add and replace both set
                                      a variable, in its place or else at the end.
                                      Remove goes by name.
                                    enum:
                                    - add
                                    - remove
                                    - replace
                                    type: string
                                  value:
                                    items:
                                      description: EnvVar is a container's environment
                                        variable.
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          description: EnvVarSource says where a variable's
                                            value comes from.
                                          properties:
                                            configMapKeyRef:
                                              description: Selects a key from a ConfigMap.
                                              properties:
                                                key:
                                                  description: |-
                                                    The key to select from the ConfigMap's Data field.
                                                    Keys in the BinaryData field are not currently propagated to container env vars.
                                                  type: string
                                                name:
                                                  default: ""
                                                  description: |-
                                                    Name of the referent.
                                                    This field is effectively required, but due to backwards compatibility is
                                                    allowed to be empty. Instances of this type with an empty value here are
                                                    almost certainly wrong.
                                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                                  type: string
                                                optional:
                                                  description: Specify whether the
                                                    ConfigMap or its key must be defined
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              description: ObjectFieldSelector selects
                                                an APIVersioned field of an object.
                                              properties:
                                                apiVersion:
                                                  description: Version of the schema
                                                    the FieldPath is written in terms
                                                    of, defaults to "v1".
                                                  type: string
                                                fieldPath:
                                                  description: Path of the field to
                                                    select in the specified API version.
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              description: ResourceFieldSelector picks
                                                one of a container's requests or limits.
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  description: Quantity is an amount,
                                                    such as 500m or 2Gi.
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              description: SecretKeySelector selects
                                                a key of a Secret.
                                              properties:
                                                key:
                                                  description: The key of the secret
                                                    to select from.  Must be a valid
                                                    secret key.
                                                  type: string
                                                name:
                                                  default: ""
                                                  description: |-
                                                    Name of the referent.
                                                    This field is effectively required, but due to backwards compatibility is
                                                    allowed to be empty. Instances of this type with an empty value here are
                                                    almost certainly wrong.
                                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                                  type: string
                                                optional:
                                                  description: Specify whether the
                                                    Secret or its key must be defined
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    type: array
                                required:
                                - containerName
                                - operator
                                type: object
                              type: array
                            imageOverriders:
                              items:
                                description: ImageOverrider changes one component
                                  of images.
                                properties:
                                  component:
                                    description: ImageComponent is a part of [registry/]repository[:tag][@digest].
                                    enum:
                                    - Registry
                                    - Repository
                                    - Tag
                                    type: string
                                  operator:
                                    description: Operator add appends the value to
                                      the component.
                                    enum:
                                    - add
                                    - remove
                                    - replace
                                    type: string
                                  predicate:
                                    description: Predicate picks one image. Without
                                      it the rule changes every container's, and a
                                      Registry rule every init container's too.
                                    properties:
                                      path:
                                        description: Path is a JSON pointer, such
                                          as /spec/template/spec/containers/0/image.
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  value:
                                    type: string
                                required:
                                - component
                                - operator
                                type: object
                              type: array
                            replicas:
                              description: Replicas is set on Deployments, StatefulSets
                                and ReplicaSets.
                              type: integer
                            resourcesOverriders:
                              items:
                                description: ResourcesOverrider merges into a container's
                                  resources, key by key.
                                properties:
                                  containerName:
                                    type: string
                                  value:
                                    description: ResourceRequirements are a container's
                                      resources.
                                    properties:
                                      claims:
                                        items:
                                          description: ResourceClaim references one
                                            entry in PodSpec.ResourceClaims.
                                          properties:
                                            name:
                                              description: |-
                                                Name must match the name of one entry in pod.spec.resourceClaims of
                                                the Pod where this field is used. It makes that resource available
                                                inside a container.
                                              type: string
                                            request:
                                              description: |-
                                                Request is the name chosen for a request in the referenced claim.
                                                If empty, everything from the claim is made available, otherwise
                                                only the result of this request.
                                              type: string
                                          required:
                                          - name
                                          type: object
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      limits:
                                        additionalProperties:
                                          description: Quantity is an amount, such
                                            as 500m or 2Gi.
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      requests:
                                        additionalProperties:
                                          description: Quantity is an amount, such
                                            as 500m or 2Gi.
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                    type: object
                                required:
                                - containerName
                                - value
                                type: object
                              type: array
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  targetNodeLabels:
                    items:
                      description: TargetNodeLabel places a copy on the nodes that
                        a selector matches.
                      properties:
                        labelSelector:
                          description: |-
                            A label selector is a label query over a set of resources. The result of matchLabels and
                            matchExpressions are ANDed. An empty label selector matches all objects. A null
                            label selector matches no objects.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                        overriders:
                          description: Overriders say how one target's copies differ
                            from the manifests. Rules run in list order.
                          properties:
                            argsOverriders:
                              items:
                                description: CommandArgsOverrider changes a container's
                                  command or arguments.
                                properties:
                                  containerName:
                                    type: string
                                  operator:
                                    description: Operator add appends the values,
                                      and remove deletes every element that equals
                                      one.
                                    enum:
                                    - add
                                    - remove
                                    type: string
                                  value:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - containerName
                                - operator
                                type: object
                              type: array
                            commandOverriders:
                              items:
                                description: CommandArgsOverrider changes a container's
                                  command or arguments.
                                properties:
                                  containerName:
                                    type: string
                                  operator:
                                    description: Operator add appends the values,
                                      and remove deletes every element that equals
                                      one.
                                    enum:
                                    - add
                                    - remove
                                    type: string
                                  value:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - containerName
                                - operator
                                type: object
                              type: array
                            envOverriders:
                              items:
                                description: EnvOverrider changes a container's environment.
                                properties:
                                  containerName:
                                    type: string
                                  operator:
                                    description: Operator add and replace both set
                                      a variable, in its place or else at the end.
                                      Remove goes by name.
                                    enum:
                                    - add
                                    - remove
                                    - replace
                                    type: string
                                  value:
                                    items:
                                      description: EnvVar is a container's environment
                                        variable.
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          description: EnvVarSource says where a variable's
                                            value comes from.
                                          properties:
                                            configMapKeyRef:
                                              description: Selects a key from a ConfigMap.
                                              properties:
                                                key:
                                                  description: |-
                                                    The key to select from the ConfigMap's Data field.
                                                    Keys in the BinaryData field are not currently propagated to container env vars.
                                                  type: string
                                                name:
                                                  default: ""
                                                  description: |-
                                                    Name of the referent.
                                                    This field is effectively required, but due to backwards compatibility is
                                                    allowed to be empty. Instances of this type with an empty value here are
                                                    almost certainly wrong.
                                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                                  type: string
                                                optional:
                                                  description: Specify whether the
                                                    ConfigMap or its key must be defined
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            fieldRef:
                                              description: ObjectFieldSelector selects
                                                an APIVersioned field of an object.
                                              properties:
                                                apiVersion:
                                                  description: Version of the schema
                                                    the FieldPath is written in terms
                                                    of, defaults to "v1".
                                                  type: string
                                                fieldPath:
                                                  description: Path of the field to
                                                    select in the specified API version.
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            resourceFieldRef:
                                              description: ResourceFieldSelector picks
                                                one of a container's requests or limits.
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  description: Quantity is an amount,
                                                    such as 500m or 2Gi.
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            secretKeyRef:
                                              description: SecretKeySelector selects
                                                a key of a Secret.
                                              properties:
                                                key:
                                                  description: The key of the secret
                                                    to select from.  Must be a valid
                                                    secret key.
                                                  type: string
                                                name:
                                                  default: ""
                                                  description: |-
                                                    Name of the referent.
                                                    This field is effectively required, but due to backwards compatibility is
                                                    allowed to be empty. Instances of this type with an empty value here are
                                                    almost certainly wrong.
                                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                                  type: string
                                                optional:
                                                  description: Specify whether the
                                                    Secret or its key must be defined
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    type: array
                                required:
                                - containerName
                                - operator
                                type: object
                              type: array
                            imageOverriders:
                              items:
                                description: ImageOverrider changes one component
                                  of images.
                                properties:
                                  component:
                                    description: ImageComponent is a part of [registry/]repository[:tag][@digest].
                                    enum:
                                    - Registry
                                    - Repository
                                    - Tag
                                    type: string
                                  operator:
                                    description: Operator add appends the value to
                                      the component.
                                    enum:
                                    - add
                                    - remove
                                    - replace
                                    type: string
                                  predicate:
                                    description: Predicate picks one image. Without
                                      it the rule changes every container's, and a
                                      Registry rule every init container's too.
                                    properties:
                                      path:
                                        description: Path is a JSON pointer, such
                                          as /spec/template/spec/containers/0/image.
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  value:
                                    type: string
                                required:
                                - component
                                - operator
                                type: object
                              type: array
                            replicas:
                              description: Replicas is set on Deployments, StatefulSets
                                and ReplicaSets.
                              type: integer
                            resourcesOverriders:
                              items:
                                description: ResourcesOverrider merges into a container's
                                  resources, key by key.
                                properties:
                                  containerName:
                                    type: string
                                  value:
                                    description: ResourceRequirements are a container's
                                      resources.
                                    properties:
                                      claims:
                                        items:
                                          description: ResourceClaim references one
                                            entry in PodSpec.ResourceClaims.
                                          properties:
                                            name:
                                              description: |-
                                                Name must match the name of one entry in pod.spec.resourceClaims of
                                                the Pod where this field is used. It makes that resource available
                                                inside a container.
                                              type: string
                                            request:
                                              description: |-
                                                Request is the name chosen for a request in the referenced claim.
                                                If empty, everything from the claim is made available, otherwise
                                                only the result of this request.
                                              type: string
                                          required:
                                          - name
                                          type: object
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      limits:
                                        additionalProperties:
                                          description: Quantity is an amount, such
                                            as 500m or 2Gi.
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      requests:
                                        additionalProperties:
                                          description: Quantity is an amount, such
                                            as 500m or 2Gi.
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                    type: object
                                required:
                                - containerName
                                - value
                                type: object
                              type: array
                          type: object
                      type: object
                    type: array
                type: object
              workloadTemplate:
                description: ResourceTemplate holds the application's objects.
                properties:
                  manifests:
                    description: Manifests are applied in order. A workload is copied
                      for each target; any other object is made once.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
            required:
            - workloadScope
            type: object
          status:
            description: EdgeApplicationStatus says how far the generated objects
              are.
            properties:
              conditions:
                description: Conditions holds Ready.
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
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              workloadStatus:
                description: WorkloadStatus has an entry for each generated object,
                  by ordinal and then name.
                items:
                  description: ManifestStatus is the state of one generated object.
                  properties:
                    conditions:
                      description: ManifestCondition is Available once an object is
                        as rendered, and ready.
                      enum:
                      - Processing
                      - Available
                      type: string
                    identifier:
                      description: ResourceIdentifier names a generated object.
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        ordinal:
                          description: Ordinal is the index of its manifest.
                          minimum: 0
                          type: integer
                        resource:
                          description: Resource is never filled.
                          type: string
                        version:
                          type: string
                      required:
                      - ordinal
                      type: object
                  required:
                  - identifier
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodegroups.apps.kubeedge.io
spec:
  group: apps.kubeedge.io
  names:
    kind: NodeGroup
    listKind: NodeGroupList
    plural: nodegroups
    shortNames:
    - ng
    singular: nodegroup
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeGroup is the nodes of one site. A node belongs to at most
          one.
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
            description: NodeGroupSpec selects the nodes that are named, and those
              that match.
            properties:
              matchLabels:
                additionalProperties:
                  type: string
                description: MatchLabels selects the nodes that have all of these.
                  If empty, it selects none.
                type: object
              nodes:
                description: Nodes are selected by name.
                items:
                  type: string
                type: array
              topologyEnabled:
                description: TopologyEnabled sets each member's topology.kubernetes.io/zone
                  to the group's name.
                type: boolean
            type: object
          status:
            description: NodeGroupStatus says which of the selected nodes are members.
            properties:
              conditions:
                description: Conditions holds Ready.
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
              nodeStatuses:
                description: NodeStatuses has an entry for each selected node, by
                  name.
                items:
                  description: NodeStatus is the state of one selected node.
                  properties:
                    nodeName:
                      type: string
                    readyStatus:
                      description: ReadyStatus is Ready, NotReady or Unknown, after
                        the node's Ready condition.
                      type: string
                    selectionStatus:
                      description: SelectionStatus is Succeeded for a member, and
                        otherwise Failed.
                      type: string
                    selectionStatusReason:
                      type: string
                  required:
                  - nodeName
                  - readyStatus
                  - selectionStatus
                  type: object
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
