apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.reconbench.test}
spec:
  group: reconbench.test
  names: {kind: Shop, plural: shops}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [message]
              properties:
                message: {type: string}
                banner: {type: string}
                logLevel: {type: string, enum: [info, debug]}
                region: {type: string}
                expose: {type: boolean}
                env: {type: object, additionalProperties: {type: string}}
