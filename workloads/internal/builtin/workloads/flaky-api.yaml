format: 1
extends: fission
question: Does the subject still converge, and at what cost, when the API is slow, stale, cut off or failing?
params:
  functions: 9
  operations: 20
  rate: 10
  latency: 30ms
  watchDelay: 500ms
  # The share of requests that gets each of 409, 429 and 500.
  failures: 0.05
  # How long a phase that may end in a violation waits.
  patience: 8s
routines:
  churn:
    - {churn: function, count: "${params.operations}", rate: "${params.rate}", mix: {update: 40, scale: 40, create: 10, delete: 10}}
phases:
  - name: idle
  - name: populate
  - name: slow
    timeout: ${params.patience}
    steps:
      - api: {latency: "${params.latency}"}
      - run: churn
  - name: stale-cache
    timeout: ${params.patience}
    steps:
      - api: {watchDelay: "${params.watchDelay}"}
      - run: churn
  - name: dropped-watches
    timeout: ${params.patience}
    steps:
      - api: {}
      - together:
          - - run: churn
          - - wait: 1s
            - watches: drop
  - name: failing
    timeout: ${params.patience}
    steps:
      - api: {conflicts: "${params.failures}", throttles: "${params.failures}", errors: "${params.failures}"}
      - run: churn
      - api: {}
  - name: drain
    timeout: ${params.patience}
