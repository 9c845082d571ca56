format: 1
extends: fission
question: What do changes that call for no write cost, and does the subject hold other people's objects?
params:
  functions: 12
  operations: 100
  rate: 50
  # How many Deployments, and how many Services, belong to somebody else.
  foreign: 300
objects:
  function:
    mutations:
      touch:
        subresource: status
        effect: false
        patch:
          status:
            conditions:
              - {type: Noise, status: "True", reason: Touched, message: "touch ${revision}", lastTransitionTime: "2000-01-01T00:00:00Z"}
  unusedConfigMap:
    template:
      apiVersion: v1
      kind: ConfigMap
      data: {setting: "value-${revision}"}
  unusedSecret:
    template:
      apiVersion: v1
      kind: Secret
      stringData: {token: "value-${revision}"}
  foreignDeployment:
    rules: {}
    mutations:
      resume:
        patch: {spec: {paused: false}}
    template:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "foreign-${index}"}
      spec:
        replicas: 0
        # Paused at first, so that its ReplicaSet comes in a phase of its own.
        paused: true
        selector: {matchLabels: {app: "${name}"}}
        template:
          metadata: {labels: {app: "${name}"}}
          spec: {containers: [{name: app, image: "example.invalid/foreign:1"}]}
  foreignService:
    template:
      apiVersion: v1
      kind: Service
      metadata: {name: "foreign-${index}"}
      spec: {clusterIP: None, selector: {app: "${name}"}, ports: [{port: 80}]}
phases:
  - name: idle
  - name: populate
  - name: status
    steps:
      - {churn: function, count: "${params.operations}", rate: "${params.rate}", mix: {touch: 1}}
  - name: unreferenced
    steps:
      - {create: unusedConfigMap, count: 5}
      - {create: unusedSecret, count: 5}
      - {churn: unusedConfigMap, count: "${params.operations / 2}", rate: "${params.rate}", mix: {update: 1}}
      - {churn: unusedSecret, count: "${params.operations / 2}", rate: "${params.rate}", mix: {update: 1}}
  - name: foreign
    steps:
      - {create: foreignDeployment, count: "${params.foreign}"}
      - {create: foreignService, count: "${params.foreign}"}
  - name: foreign-replicasets
    steps:
      - {update: foreignDeployment, mutation: resume}
  - name: drain
    steps:
      - delete: foreignDeployment
      - delete: foreignService
      - delete: unusedConfigMap
      - delete: unusedSecret
      - run: drain
