---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: objects.
spec:
  group: ""
  names:
    kind: object
    listKind: objectList
    plural: objects
    singular: object
  scope: Namespaced
  versions:
  - name: ""
    schema:
      openAPIV3Schema:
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
              RawMessage is a raw encoded JSON value.
              It implements [Marshaler] and [Unmarshaler] and can
              be used to delay JSON decoding or precompute a JSON encoding.
            format: byte
            type: string
          status:
            description: |-
              RawMessage is a raw encoded JSON value.
              It implements [Marshaler] and [Unmarshaler] and can
              be used to delay JSON decoding or precompute a JSON encoding.
            format: byte
            type: string
        required:
        - metadata
        type: object
    served: true
    storage: true
