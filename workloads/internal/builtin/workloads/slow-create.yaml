format: 1
extends: fission
question: Whose creates are held up by a Function whose pods never turn ready, and by ten of them?
params:
  environments: 1
  slow: 10
  timeout: 30s
  # How long a phase that may end in a violation waits.
  patience: 5s
  # Each step here says how many Functions it creates, and of which type.
  functions: null
  newdeploy: null
  container: null
  poolmgr: null
objects:
  function:
    vars: {type: newdeploy, environment: "${index % params.environments}"}
    template:
      metadata:
        labels: {role: "${vars.prefix}"}
routines:
  bystanders:
    - wait: 1s
    - {create: function, with: {prefix: newdeploy}, as: create-newdeploy}
    - {create: function, with: {prefix: container, type: container}, as: create-container}
  release:
    - pods: {selector: role=slow}
phases:
  - name: idle
  - name: prepare
  - name: one-slow
    timeout: ${params.patience}
    steps:
      - pods: {selector: role=slow, never: true}
      - {create: function, with: {prefix: slow}, as: create-slow, effect: false}
      - run: bystanders
  - name: release
  - name: many-slow
    timeout: ${params.patience}
    steps:
      - pods: {selector: role=slow, never: true}
      - {create: function, count: "${params.slow}", with: {prefix: slow}, as: create-slow, effect: false}
      - run: bystanders
  - name: release-many
    steps:
      - run: release
  - name: drain
