apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {address: ":9876"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  selector: {matchLabels: {app: gadget}}
  template:
    metadata: {labels: {app: gadget}}
    spec:
      serviceAccountName: manager
      containers:
        - name: manager
          image: gadget
          args: [--config=/etc/gadget/address, --cert-dir=/certs, --elect, --gets=0]
          env: [{name: LICENCE, value: ZZinLicence}]
          ports: [{name: hooks, containerPort: 9876}]
          volumeMounts: [{name: settings, mountPath: /etc/gadget}, {name: cert, mountPath: /certs}]
      volumes: [{name: settings, configMap: {name: settings}}, {name: cert, secret: {secretName: serving}}]
---
apiVersion: v1
kind: Service
metadata: {name: metrics}
spec: {selector: {app: gadget}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: webhook}
spec: {selector: {app: gadget}, ports: [{port: 443, targetPort: hooks}]}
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
