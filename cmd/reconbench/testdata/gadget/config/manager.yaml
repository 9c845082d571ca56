apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: v1
kind: Service
metadata: {name: webhook}
spec: {ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checks}
webhooks:
  - name: v2.reconbench.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: gadget-webhook, namespace: gadget-system, path: /admit-v2}}
    rules: [{apiGroups: [reconbench.test], apiVersions: [v2], operations: [CREATE], resources: [gadgets]}]
