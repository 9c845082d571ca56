format: 1
extends: fission
params: {newdeploy: 0, container: 0, prefix: fn, rate: 1.0}
phases:
  - name: at-once
    steps:
      - {create: function, count: "${params.functions}", with: {prefix: "${params.prefix}"}}
  - name: paced
    steps:
      - {create: function, count: "${params.functions}", with: {prefix: "${params.prefix}"}, rate: "${params.rate}"}
