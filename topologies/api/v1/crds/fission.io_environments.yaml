---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: environments.fission.io
spec:
  group: fission.io
  names:
    kind: Environment
    listKind: EnvironmentList
    plural: environments
    singular: environment
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              allowAccessToExternalNetwork:
                type: boolean
              allowedFunctionsPerContainer:
                enum:
                - single
                - infinite
                type: string
              builder:
                properties:
                  command:
                    type: string
                  container:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  image:
                    type: string
                  podspec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              imagepullsecret:
                type: string
              keeparchive:
                type: boolean
              poolsize:
                minimum: 0
                type: integer
              resources:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              runtime:
                properties:
                  container:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  image:
                    type: string
                  podspec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - image
                type: object
              terminationGracePeriod:
                format: int64
                minimum: 0
                type: integer
              version:
                maximum: 3
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: version is immutable
                  rule: self == oldSelf
            required:
            - runtime
            - version
            type: object
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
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
                format: int64
                type: integer
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
