# Fission's other kinds. The model has no Go types for them, so they have no schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: timetriggers.fission.io}
spec:
  group: fission.io
  scope: Namespaced
  names: {kind: TimeTrigger, plural: timetriggers}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kuberneteswatchtriggers.fission.io}
spec:
  group: fission.io
  scope: Namespaced
  names: {kind: KubernetesWatchTrigger, plural: kuberneteswatchtriggers}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: canaryconfigs.fission.io}
spec:
  group: fission.io
  scope: Namespaced
  names: {kind: CanaryConfig, plural: canaryconfigs}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: httptriggers.fission.io}
spec:
  group: fission.io
  scope: Namespaced
  names: {kind: HTTPTrigger, plural: httptriggers}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: messagequeuetriggers.fission.io}
spec:
  group: fission.io
  scope: Namespaced
  names: {kind: MessageQueueTrigger, plural: messagequeuetriggers}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: packages.fission.io}
spec:
  group: fission.io
  scope: Namespaced
  names: {kind: Package, plural: packages}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
