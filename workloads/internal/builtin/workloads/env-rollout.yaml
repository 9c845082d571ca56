format: 1
extends: fission
question: What does it cost to roll a new Environment image out, how long does it take, and does churn upset it?
params:
  functions: 18
  operations: 36
  rate: 12
  # How long a phase that may end in a violation waits.
  patience: 15s
phases:
  - name: idle
  - name: populate
  - name: specialize
  - name: rollout
    timeout: ${params.patience}
    steps:
      - update: environment
  - name: rollout-churn
    timeout: ${params.patience}
    steps:
      - together:
          - - {churn: function, count: "${params.operations}", rate: "${params.rate}", arrivals: poisson, mix: {update: 1}}
          - - wait: 1s
            - update: environment
  - name: drain
