format: 1
question: What do Fission's timer, kubewatcher and canaryconfig cost?
timeout: 30s
params:
  idle: 1s
  # Of each of the three kinds.
  triggers: 10
  operations: 20
  rate: 10
x-ready: &ready
  it is ready: self.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True' && c.observedGeneration == self.metadata.generation)
objects:
  timetrigger:
    template:
      apiVersion: fission.io/v1
      kind: TimeTrigger
      # Once a year, so that none fires in a trial.
      spec: {cron: "0 0 1 1 *", functionref: {type: name, name: "fn-${revision}"}}
    rules: *ready
  watchtrigger:
    template:
      apiVersion: fission.io/v1
      kind: KubernetesWatchTrigger
      spec: {type: job, namespace: "${ns}", functionref: {type: name, name: "fn-${revision}"}}
    rules: *ready
  route:
    rules: {}
    effect: false
    template:
      apiVersion: fission.io/v1
      kind: HTTPTrigger
      metadata: {name: "route-${index}"}
      spec: {relativeurl: "/${name}", functionref: {type: function-weights, name: "", functionweights: {old: 100, new: 0}}}
  canary:
    template:
      apiVersion: fission.io/v1
      kind: CanaryConfig
      spec: {trigger: "route-${index}", oldfunction: old, newfunction: new, weightincrement: 10, duration: 1h, failurethreshold: 10}
    rules:
      it is in progress: self.?status.?conditions.orValue([]).exists(c, c.type == 'Progressing' && c.status == 'True')
routines:
  idle:
    - wait: ${params.idle}
  populate:
    - {create: route, count: "${params.triggers}"}
    - settle: true
    - {create: timetrigger, count: "${params.triggers}"}
    - {create: watchtrigger, count: "${params.triggers}"}
    - {create: canary, count: "${params.triggers}"}
  drain:
    - delete: canary
    - delete: watchtrigger
    - delete: timetrigger
    - delete: route
phases:
  - name: idle
  - name: populate
  - name: churn
    steps:
      - {churn: timetrigger, count: "${params.operations}", rate: "${params.rate}", mix: {update: 1}}
      - {churn: watchtrigger, count: "${params.operations}", rate: "${params.rate}", mix: {update: 1}}
  - name: drain
