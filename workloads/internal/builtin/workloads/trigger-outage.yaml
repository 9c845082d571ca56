format: 1
extends: triggers
question: When the timer's process fails, what happens to the other triggers?
params:
  outage: 3s
phases:
  - name: idle
  - name: populate
  - name: outage
    steps:
      - {subject: kill, process: timer}
      - {update: watchtrigger}
      - wait: ${params.outage}
      - {subject: start, process: timer}
  - name: drain
