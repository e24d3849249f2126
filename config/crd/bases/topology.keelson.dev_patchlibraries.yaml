---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: patchlibraries.topology.keelson.dev
spec:
  group: topology.keelson.dev
  names:
    categories:
    - keelson
    kind: PatchLibrary
    listKind: PatchLibraryList
    plural: patchlibraries
    singular: patchlibrary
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
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: PatchLibrary holds variables and patches that any ClusterClass
          can use.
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
            description: spec cannot change, since other output would replace the
              machines of every Cluster that uses it.
            properties:
              patches:
                description: patches are applied in order.
                items:
                  description: Patch is an inline patch of a ClusterClass.
                  properties:
                    definitions:
                      description: definitions are applied in order.
                      items:
                        description: Definition changes the templates that it selects.
                        properties:
                          jsonPatches:
                            description: jsonPatches are applied in order.
                            items:
                              description: Operation is one change.
                              properties:
                                op:
                                  description: |-
                                    op is add, replace or remove, as in RFC 6902, or append, which adds each
                                    element of a list to the list at path, and creates that if it is absent.
                                  enum:
                                  - add
                                  - replace
                                  - remove
                                  - append
                                  type: string
                                path:
                                  description: path is a JSON pointer below /spec.
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                                value:
                                  description: value is taken literally.
                                  x-kubernetes-preserve-unknown-fields: true
                                valueFrom:
                                  description: valueFrom takes the value from a variable
                                    or a Go template.
                                  properties:
                                    template:
                                      description: |-
                                        template is the Go template to be used to calculate the value.
                                        A template can reference variables defined in .spec.variables and builtin variables.
                                        Note: The template must evaluate to a valid YAML or JSON value.
                                      maxLength: 10240
                                      minLength: 1
                                      type: string
                                    variable:
                                      description: |-
                                        variable is the variable to be used as value.
                                        Variable can be one of the variables defined in .spec.variables or a builtin variable.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                  type: object
                              required:
                              - op
                              - path
                              type: object
                            maxItems: 100
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: atomic
                          selector:
                            description: selector picks templates. It need not pick
                              any of a given ClusterClass.
                            properties:
                              apiVersion:
                                description: |-
                                  apiVersion filters templates by apiVersion.
                                  apiVersion must be fully qualified domain name followed by / and a version.
                                maxLength: 317
                                minLength: 1
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/[a-z]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              kind:
                                description: |-
                                  kind filters templates by kind.
                                  kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                                maxLength: 63
                                minLength: 1
                                pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                                type: string
                              matchResources:
                                description: matchResources selects templates based
                                  on where they are referenced.
                                minProperties: 1
                                properties:
                                  controlPlane:
                                    description: |-
                                      controlPlane selects templates referenced in .spec.ControlPlane.
                                      Note: this will match the controlPlane and also the controlPlane
                                      machineInfrastructure (depending on the kind and apiVersion).
                                    type: boolean
                                  infrastructureCluster:
                                    description: infrastructureCluster selects templates
                                      referenced in .spec.infrastructure.
                                    type: boolean
                                  machineDeploymentClass:
                                    description: |-
                                      machineDeploymentClass selects templates referenced in specific MachineDeploymentClasses in
                                      .spec.workers.machineDeployments.
                                    properties:
                                      names:
                                        description: names selects templates by class
                                          names.
                                        items:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  machinePoolClass:
                                    description: |-
                                      machinePoolClass selects templates referenced in specific MachinePoolClasses in
                                      .spec.workers.machinePools.
                                    properties:
                                      names:
                                        description: names selects templates by class
                                          names.
                                        items:
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        maxItems: 100
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                type: object
                            required:
                            - apiVersion
                            - kind
                            - matchResources
                            type: object
                        required:
                        - jsonPatches
                        - selector
                        type: object
                      maxItems: 100
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    description:
                      description: description is for people.
                      maxLength: 1024
                      type: string
                    enabledIf:
                      description: enabledIf is a Go template, rendered for each selected
                        template. The patch applies where it gives true.
                      maxLength: 256
                      type: string
                    name:
                      description: name is unique within the library.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - definitions
                  - name
                  type: object
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              variables:
                description: variables are all that the patches can read, beside builtin.
                items:
                  description: |-
                    ClusterClassVariable defines a variable which can
                    be configured in the Cluster topology and used in patches.
                  properties:
                    deprecatedV1Beta1Metadata:
                      description: |-
                        deprecatedV1Beta1Metadata is the metadata of a variable.
                        It can be used to add additional data for higher level tools to
                        a ClusterClassVariable.

                        Deprecated: This field is deprecated and will be removed when support for v1beta1 will be dropped. Please use XMetadata in JSONSchemaProps instead.
                      minProperties: 1
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: |-
                            annotations is an unstructured key value map that can be used to store and
                            retrieve arbitrary metadata.
                            They are not queryable.
                          type: object
                        labels:
                          additionalProperties:
                            type: string
                          description: |-
                            labels is a map of string keys and values that can be used to organize and categorize
                            (scope and select) variables.
                          type: object
                      type: object
                    name:
                      description: name of the variable.
                      maxLength: 256
                      minLength: 1
                      type: string
                    required:
                      description: |-
                        required specifies if the variable is required.
                        Note: this applies to the variable as a whole and thus the
                        top-level object defined in the schema. If nested fields are
                        required, this will be specified inside the schema.
                      type: boolean
                    schema:
                      description: schema defines the schema of the variable.
                      properties:
                        openAPIV3Schema:
                          description: |-
                            openAPIV3Schema defines the schema of a variable via OpenAPI v3
                            schema. The schema is a subset of the schema used in
                            Kubernetes CRDs.
                          minProperties: 1
                          properties:
                            additionalProperties:
                              description: |-
                                additionalProperties specifies the schema of values in a map (keys are always strings).
                                NOTE: Can only be set if type is object.
                                NOTE: AdditionalProperties is mutually exclusive with Properties.
                                NOTE: This field uses PreserveUnknownFields and Schemaless,
                                because recursive validation is not possible.
                              x-kubernetes-preserve-unknown-fields: true
                            allOf:
                              description: |-
                                allOf specifies that the variable must validate against all of the subschemas in the array.
                                NOTE: This field uses PreserveUnknownFields and Schemaless,
                                because recursive validation is not possible.
                              x-kubernetes-preserve-unknown-fields: true
                            anyOf:
                              description: |-
                                anyOf specifies that the variable must validate against one or more of the subschemas in the array.
                                NOTE: This field uses PreserveUnknownFields and Schemaless,
                                because recursive validation is not possible.
                              x-kubernetes-preserve-unknown-fields: true
                            default:
                              description: |-
                                default is the default value of the variable.
                                NOTE: Can be set for all types.
                              x-kubernetes-preserve-unknown-fields: true
                            description:
                              description: description is a human-readable description
                                of this variable.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            enum:
                              description: |-
                                enum is the list of valid values of the variable.
                                NOTE: Can be set for all types.
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: atomic
                            example:
                              description: example is an example for this variable.
                              x-kubernetes-preserve-unknown-fields: true
                            exclusiveMaximum:
                              description: |-
                                exclusiveMaximum specifies if the Maximum is exclusive.
                                NOTE: Can only be set if type is integer or number.
                              type: boolean
                            exclusiveMinimum:
                              description: |-
                                exclusiveMinimum specifies if the Minimum is exclusive.
                                NOTE: Can only be set if type is integer or number.
                              type: boolean
                            format:
                              description: |-
                                format is an OpenAPI v3 format string. Unknown formats are ignored.
                                For a list of supported formats please see: (of the k8s.io/apiextensions-apiserver version we're currently using)
                                https://github.com/kubernetes/apiextensions-apiserver/blob/master/pkg/apiserver/validation/formats.go
                                NOTE: Can only be set if type is string.
                              maxLength: 32
                              minLength: 1
                              type: string
                            items:
                              description: |-
                                items specifies fields of an array.
                                NOTE: Can only be set if type is array.
                                NOTE: This field uses PreserveUnknownFields and Schemaless,
                                because recursive validation is not possible.
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems:
                              description: |-
                                maxItems is the max length of an array variable.
                                NOTE: Can only be set if type is array.
                              format: int64
                              type: integer
                            maxLength:
                              description: |-
                                maxLength is the max length of a string variable.
                                NOTE: Can only be set if type is string.
                              format: int64
                              type: integer
                            maxProperties:
                              description: |-
                                maxProperties is the maximum amount of entries in a map or properties in an object.
                                NOTE: Can only be set if type is object.
                              format: int64
                              type: integer
                            maximum:
                              description: |-
                                maximum is the maximum of an integer or number variable.
                                If ExclusiveMaximum is false, the variable is valid if it is lower than, or equal to, the value of Maximum.
                                If ExclusiveMaximum is true, the variable is valid if it is strictly lower than the value of Maximum.
                                NOTE: Can only be set if type is integer or number.
                              format: int64
                              type: integer
                            minItems:
                              description: |-
                                minItems is the min length of an array variable.
                                NOTE: Can only be set if type is array.
                              format: int64
                              type: integer
                            minLength:
                              description: |-
                                minLength is the min length of a string variable.
                                NOTE: Can only be set if type is string.
                              format: int64
                              type: integer
                            minProperties:
                              description: |-
                                minProperties is the minimum amount of entries in a map or properties in an object.
                                NOTE: Can only be set if type is object.
                              format: int64
                              type: integer
                            minimum:
                              description: |-
                                minimum is the minimum of an integer or number variable.
                                If ExclusiveMinimum is false, the variable is valid if it is greater than, or equal to, the value of Minimum.
                                If ExclusiveMinimum is true, the variable is valid if it is strictly greater than the value of Minimum.
                                NOTE: Can only be set if type is integer or number.
                              format: int64
                              type: integer
                            not:
                              description: |-
                                not specifies that the variable must not validate against the subschema.
                                NOTE: This field uses PreserveUnknownFields and Schemaless,
                                because recursive validation is not possible.
                              x-kubernetes-preserve-unknown-fields: true
                            oneOf:
                              description: |-
                                oneOf specifies that the variable must validate against exactly one of the subschemas in the array.
                                NOTE: This field uses PreserveUnknownFields and Schemaless,
                                because recursive validation is not possible.
                              x-kubernetes-preserve-unknown-fields: true
                            pattern:
                              description: |-
                                pattern is the regex which a string variable must match.
                                NOTE: Can only be set if type is string.
                              maxLength: 512
                              minLength: 1
                              type: string
                            properties:
                              description: |-
                                properties specifies fields of an object.
                                NOTE: Can only be set if type is object.
                                NOTE: Properties is mutually exclusive with AdditionalProperties.
                                NOTE: This field uses PreserveUnknownFields and Schemaless,
                                because recursive validation is not possible.
                              x-kubernetes-preserve-unknown-fields: true
                            required:
                              description: |-
                                required specifies which fields of an object are required.
                                NOTE: Can only be set if type is object.
                              items:
                                maxLength: 256
                                minLength: 1
                                type: string
                              maxItems: 1000
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            type:
                              description: |-
                                type is the type of the variable.
                                Valid values are: object, array, string, integer, number or boolean.
                              enum:
                              - object
                              - array
                              - string
                              - integer
                              - number
                              - boolean
                              type: string
                            uniqueItems:
                              description: |-
                                uniqueItems specifies if items in an array must be unique.
                                NOTE: Can only be set if type is array.
                              type: boolean
                            x-kubernetes-int-or-string:
                              description: |-
                                x-kubernetes-int-or-string specifies that this value is
                                either an integer or a string. If this is true, an empty
                                type is allowed and type as child of anyOf is permitted
                                if following one of the following patterns:

                                1) anyOf:
                                   - type: integer
                                   - type: string
                                2) allOf:
                                   - anyOf:
                                     - type: integer
                                     - type: string
                                   - ... zero or more
                              type: boolean
                            x-kubernetes-preserve-unknown-fields:
                              description: |-
                                x-kubernetes-preserve-unknown-fields allows setting fields in a variable object
                                which are not defined in the variable schema. This affects fields recursively,
                                except if nested properties or additionalProperties are specified in the schema.
                              type: boolean
                            x-kubernetes-validations:
                              description: x-kubernetes-validations describes a list
                                of validation rules written in the CEL expression
                                language.
                              items:
                                description: ValidationRule describes a validation
                                  rule written in the CEL expression language.
                                properties:
                                  fieldPath:
                                    description: |-
                                      fieldPath represents the field path returned when the validation fails.
                                      It must be a relative JSON path (i.e. with array notation) scoped to the location of this x-kubernetes-validations extension in the schema and refer to an existing field.
                                      e.g. when validation checks if a specific attribute `foo` under a map `testMap`, the fieldPath could be set to `.testMap.foo`
                                      If the validation checks two lists must have unique attributes, the fieldPath could be set to either of the list: e.g. `.testList`
                                      It does not support list numeric index.
                                      It supports child operation to refer to an existing field currently. Refer to [JSONPath support in Kubernetes](https://kubernetes.io/docs/reference/kubectl/jsonpath/) for more info.
                                      Numeric index of array is not supported.
                                      For field name which contains special characters, use `['specialName']` to refer the field name.
                                      e.g. for attribute `foo.34$` appears in a list `testList`, the fieldPath could be set to `.testList['foo.34$']`
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  message:
                                    description: |-
                                      message represents the message displayed when validation fails. The message is required if the Rule contains
                                      line breaks. The message must not contain line breaks.
                                      If unset, the message is "failed rule: {Rule}".
                                      e.g. "must be a URL with the host matching spec.host"
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  messageExpression:
                                    description: |-
                                      messageExpression declares a CEL expression that evaluates to the validation failure message that is returned when this rule fails.
                                      Since messageExpression is used as a failure message, it must evaluate to a string.
                                      If both message and messageExpression are present on a rule, then messageExpression will be used if validation
                                      fails. If messageExpression results in a runtime error, the validation failure message is produced
                                      as if the messageExpression field were unset. If messageExpression evaluates to an empty string, a string with only spaces, or a string
                                      that contains line breaks, then the validation failure message will also be produced as if the messageExpression field were unset.
                                      messageExpression has access to all the same variables as the rule; the only difference is the return type.
                                      Example:
                                      "x must be less than max ("+string(self.max)+")"
                                    maxLength: 1024
                                    minLength: 1
                                    type: string
                                  reason:
                                    default: FieldValueInvalid
                                    description: |-
                                      reason provides a machine-readable validation failure reason that is returned to the caller when a request fails this validation rule.
                                      The currently supported reasons are: "FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate".
                                      If not set, default to use "FieldValueInvalid".
                                      All future added reasons must be accepted by clients when reading this value and unknown reasons should be treated as FieldValueInvalid.
                                    enum:
                                    - FieldValueInvalid
                                    - FieldValueForbidden
                                    - FieldValueRequired
                                    - FieldValueDuplicate
                                    type: string
                                  rule:
                                    description: "rule represents the expression which
                                      will be evaluated by CEL.\nref: https://github.com/google/cel-spec\nThe
                                      Rule is scoped to the location of the x-kubernetes-validations
                                      extension in the schema.\nThe `self` variable
                                      in the CEL expression is bound to the scoped
                                      value.\nIf the Rule is scoped to an object with
                                      properties, the accessible properties of the
                                      object are field selectable\nvia `self.field`
                                      and field presence can be checked via `has(self.field)`.\nIf
                                      the Rule is scoped to an object with additionalProperties
                                      (i.e. a map) the value of the map\nare accessible
                                      via `self[mapKey]`, map containment can be checked
                                      via `mapKey in self` and all entries of the
                                      map\nare accessible via CEL macros and functions
                                      such as `self.all(...)`.\nIf the Rule is scoped
                                      to an array, the elements of the array are accessible
                                      via `self[i]` and also by macros and\nfunctions.\nIf
                                      the Rule is scoped to a scalar, `self` is bound
                                      to the scalar value.\nExamples:\n- Rule scoped
                                      to a map of objects: {\"rule\": \"self.components['Widget'].priority
                                      < 10\"}\n- Rule scoped to a list of integers:
                                      {\"rule\": \"self.values.all(value, value >=
                                      0 && value < 100)\"}\n- Rule scoped to a string
                                      value: {\"rule\": \"self.startsWith('kube')\"}\n\nUnknown
                                      data preserved in custom resources via x-kubernetes-preserve-unknown-fields
                                      is not accessible in CEL\nexpressions. This
                                      includes:\n- Unknown field values that are preserved
                                      by object schemas with x-kubernetes-preserve-unknown-fields.\n-
                                      Object properties where the property schema
                                      is of an \"unknown type\". An \"unknown type\"
                                      is recursively defined as:\n  - A schema with
                                      no type and x-kubernetes-preserve-unknown-fields
                                      set to true\n  - An array where the items schema
                                      is of an \"unknown type\"\n  - An object where
                                      the additionalProperties schema is of an \"unknown
                                      type\"\n\nOnly property names of the form `[a-zA-Z_.-/][a-zA-Z0-9_.-/]*`
                                      are accessible.\nAccessible property names are
                                      escaped according to the following rules when
                                      accessed in the expression:\n- '__' escapes
                                      to '__underscores__'\n- '.' escapes to '__dot__'\n-
                                      '-' escapes to '__dash__'\n- '/' escapes to
                                      '__slash__'\n- Property names that exactly match
                                      a CEL RESERVED keyword escape to '__{keyword}__'.
                                      The keywords are:\n\t  \"true\", \"false\",
                                      \"null\", \"in\", \"as\", \"break\", \"const\",
                                      \"continue\", \"else\", \"for\", \"function\",
                                      \"if\",\n\t  \"import\", \"let\", \"loop\",
                                      \"package\", \"namespace\", \"return\".\nExamples:\n
                                      \ - Rule accessing a property named \"namespace\":
                                      {\"rule\": \"self.__namespace__ > 0\"}\n  -
                                      Rule accessing a property named \"x-prop\":
                                      {\"rule\": \"self.x__dash__prop > 0\"}\n  -
                                      Rule accessing a property named \"redact__d\":
                                      {\"rule\": \"self.redact__underscores__d > 0\"}\n\nIf
                                      `rule` makes use of the `oldSelf` variable it
                                      is implicitly a\n`transition rule`.\n\nBy default,
                                      the `oldSelf` variable is the same type as `self`.\n\nTransition
                                      rules by default are applied only on UPDATE
                                      requests and are\nskipped if an old value could
                                      not be found."
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - rule
                                type: object
                              maxItems: 100
                              minItems: 1
                              type: array
                              x-kubernetes-list-map-keys:
                              - rule
                              x-kubernetes-list-type: map
                            x-metadata:
                              description: |-
                                x-metadata is the metadata of a variable or a nested field within a variable.
                                It can be used to add additional data for higher level tools.
                              minProperties: 1
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    annotations is an unstructured key value map that can be used to store and
                                    retrieve arbitrary metadata.
                                    They are not queryable.
                                  type: object
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    labels is a map of string keys and values that can be used to organize and categorize
                                    (scope and select) variables.
                                  type: object
                              type: object
                          type: object
                      required:
                      - openAPIV3Schema
                      type: object
                  required:
                  - name
                  - required
                  - schema
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
            required:
            - patches
            type: object
            x-kubernetes-validations:
            - message: 'spec is immutable: create a library with a new name, and move
                each ClusterClass to it'
              rule: self == oldSelf
          status:
            description: status says whether the library is valid.
            properties:
              conditions:
                description: conditions holds Ready.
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
                description: observedGeneration is the generation that was checked.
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
