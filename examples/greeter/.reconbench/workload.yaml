format: 1
question: What does it cost to keep Greetings' messages current?
crds: [../config/crd/bases]
timeout: ${params.timeout}
linger: ${params.linger}

params:
  greetings: 20
  operations: 30
  rate: 15
  timeout: 3s
  linger: 2.5s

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
  - name: idle
    steps:
      - wait: 500ms
  - name: populate
    steps:
      - {create: greeting, count: "${params.greetings}", rate: "${params.rate}"}
  - name: churn
    steps:
      - {churn: greeting, count: "${params.operations}", rate: "${params.rate}", mix: {update: 1}}
  - name: drain
    steps:
      - {delete: greeting, rate: "${params.rate * 3}"}
