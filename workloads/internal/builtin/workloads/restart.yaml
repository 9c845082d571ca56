format: 1
extends: fission
question: How much time and how many requests does it take to resync a populated cluster?
params:
  functions: 18
  # How long a phase that may end in a violation waits.
  patience: 15s
phases:
  - name: idle
  - name: populate
  - name: restart
    timeout: ${params.patience}
    steps:
      - subject: restart
  - name: crash
    timeout: ${params.patience}
    steps:
      - subject: kill
      - subject: start
  - name: drain
