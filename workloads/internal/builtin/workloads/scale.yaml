format: 1
extends: fission
question: What does it cost to fill, churn and empty a cluster of 10,000 Functions, mostly poolmgr?
params:
  functions: 10000
  poolmgr: 98
  operations: 2000
  rate: 100
  # A lone worker takes a second for each Function that has a Deployment.
  timeout: 15m
phases:
  - name: idle
  - name: populate
  - name: churn
    steps:
      - churn: function
        count: ${params.operations}
        rate: ${params.rate}
        mix: {update: 80, create: 10, delete: 10}
  - name: drain
