format: 1
extends: fission
question: How many reconciles does a Function's create, update or delete cost, also with sparse specs and hot keys?
params:
  operations: 60
  rate: 12
  arrivals: poisson
  # The share of the churn that goes to the hot Functions. The hot-keys phase always has 0.9.
  hot: 0.0
  hotFunctions: 2
phases:
  - name: idle
  - name: populate
  - name: update
    steps:
      - {update: function, rate: "${params.rate}"}
  - name: churn
    steps:
      - churn: function
        count: ${params.operations}
        rate: ${params.rate}
        arrivals: ${params.arrivals}
        hot: {share: "${params.hot}", objects: "${params.hotFunctions}"}
        mix: {update: 40, scale: 40, create: 10, delete: 10}
  - name: hot-keys
    steps:
      - churn: function
        count: ${params.operations}
        rate: ${double(params.rate) * 2.0}
        arrivals: burst
        hot: {share: 0.9, objects: "${params.hotFunctions}"}
        mix: {update: 1, scale: 1}
  - name: delete
    steps:
      - delete: function
  - name: drain
