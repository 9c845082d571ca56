format: 1
name: hunt-missing
seed: 1
question: 'Is this mended? During create-greeting, the subject crashes right after its write “create configmaps greeting-0” is stored, and restarts: Secret is missing after a create or update of greeting.'
params:
  greetings: 1
namespaces:
  - default
linger: 0s
failOn:
  - violation
crds:
  - workload.crds.yaml
objects:
  greeting:
    template:
      apiVersion: examples.reconbench.test/v1
      kind: Greeting
      spec:
        name: world-${revision}
    children:
      message:
        apiVersion: v1
        kind: ConfigMap
        rules:
          it greets the current name: child.data.message == 'Hello, ' + self.spec.name
phases:
  - name: 1-create
    timeout: 3s
    entries:
      - {at: 0s, subject: crash, when: {verb: create, resource: configmaps, name: greeting-0, stored: true}}
      - {at: 0s, create: greeting, namespace: default, name: greeting-0, body: '{"apiVersion":"examples.reconbench.test/v1","kind":"Greeting","metadata":{"name":"greeting-0"},"spec":{"name":"world-0"}}'}
      - {at: 400ms, wait: true}
      - {at: 400ms, expect: {kind: Secret, name: default/greeting-0-entry}}
