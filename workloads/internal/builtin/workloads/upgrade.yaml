format: 1
extends: fission
question: What happens to running Functions when a side takes over from the first, and when that is rolled back?
params:
  functions: 12
  # How long a phase that may end in a violation waits.
  patience: 15s
phases:
  - name: idle
  - name: populate
  - name: upgrade
    timeout: ${params.patience}
    steps:
      - subject: upgrade
  - name: use
    timeout: ${params.patience}
    steps:
      - {update: function, count: "${params.functions / 2}"}
      - {delete: function, count: "${params.functions / 4}"}
  - name: rollback
    timeout: ${params.patience}
    steps:
      - subject: rollback
  - name: drain
    timeout: ${params.patience}
