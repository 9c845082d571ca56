format: 1
extends: fission
question: Which objects come back when they are deleted or edited behind the subject's back?
params:
  functions: 4
  environments: 1
  poolmgr: 0
  timeout: 9s
  # How long a phase that may end in a violation waits.
  patience: 4s
objects:
  function:
    mutations:
      edit:
        child: deployment
        patch:
          - {op: replace, path: /spec/template/spec/containers/0/image, value: "example.invalid/intruder:1"}
# Each phase has Functions of its own, so that what an earlier one left broken does not hide a repair.
phases:
  - name: idle
  - name: populate
  - name: delete-deployment
    timeout: ${params.patience}
    steps:
      - {delete: function, child: deployment, where: vars.type != 'poolmgr' && index % 4 == 0}
  - name: delete-service
    timeout: ${params.patience}
    steps:
      - {delete: function, child: service, where: vars.type != 'poolmgr' && index % 4 == 1}
  - name: delete-hpa
    timeout: ${params.patience}
    steps:
      - {delete: function, child: hpa, where: vars.type != 'poolmgr' && index % 4 == 2}
  - name: edit-deployment
    timeout: ${params.patience}
    steps:
      - {update: function, mutation: edit, where: vars.type != 'poolmgr' && index % 4 == 3}
  - name: drain
