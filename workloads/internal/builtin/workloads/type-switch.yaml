format: 1
extends: fission
question: Do only the right objects remain when a Function changes type, or is deleted and re-created at once?
params:
  functions: 9
  timeout: 15s
phases:
  - name: idle
  - name: populate
  - name: switch
    steps:
      - {update: function, mutation: switch}
  # A create keeps a worker busy for a second, so that each delete and its re-create wait in the queue together.
  - name: recreate
    steps:
      - {create: function, count: 3}
      - wait: 300ms
      - {recreate: function, where: index < params.functions}
  - name: drain
