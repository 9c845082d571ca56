format: 1
extends: fission
question: What does ordinary work cost, from an empty cluster through churn and rollouts and back?
params:
  operations: 60
  rate: 12
phases:
  - name: idle
  - name: populate
  - name: churn
    steps:
      - churn: function
        count: ${params.operations}
        rate: ${params.rate}
        mix: {update: 75, create: 10, delete: 10, switch: 5}
  - name: rollout
    steps:
      - {update: environment, count: 1}
      - settle: true
      - {update: environment, where: index > 0}
      - settle: true
      - update: configmap
      - settle: true
      - update: secret
  - name: drain
