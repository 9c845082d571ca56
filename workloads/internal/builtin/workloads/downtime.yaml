format: 1
extends: fission
question: When Functions are deleted while the subject is down, how long do their workloads outlive them?
params:
  functions: 6
  environments: 1
  poolmgr: 0
  downtime: 3s
  timeout: 15s
  # How long a phase that may end in a violation waits.
  patience: 6s
objects:
  function:
    mutations:
      force-remove:
        patch: {metadata: {finalizers: null}}
phases:
  - name: idle
  - name: populate
  # No checkpoint falls inside the outage, because a Function that is held for its workload then is not wrong.
  - name: outage
    timeout: ${params.patience}
    steps:
      - subject: stop
      - {delete: function, count: "${(params.functions + 1) / 2}"}
      - wait: ${params.downtime}
      - subject: start
  - name: force-remove
    timeout: ${params.patience}
    steps:
      - {update: function, mutation: force-remove, deleted: true, effect: false}
  - name: drain
    timeout: ${params.patience}
