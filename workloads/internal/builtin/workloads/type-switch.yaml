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
  - name: recreate
    steps:
      - recreate: function
  - name: drain
