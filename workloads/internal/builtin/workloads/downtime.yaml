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
  # The deletes end within the phase, so their latency is the time until Function and workload are both gone.
  - name: outage
    timeout: ${params.patience}
    steps:
      - subject: stop
      - {delete: function, count: "${(params.functions + 2) / 3}"}
      - wait: ${params.downtime}
      - subject: start
  # This checkpoint comes while the subject is down. A Function that went before its workload leaves it `leaked`,
  # and one that is held for it is `stuck`.
  - name: down
    timeout: 2s
    steps:
      - subject: stop
      - {delete: function, count: "${(params.functions + 1) / 3}"}
  - name: recover
    timeout: ${params.patience}
    steps:
      - subject: start
  - name: force-remove
    timeout: ${params.patience}
    steps:
      - {update: function, mutation: force-remove, deleted: true, effect: false}
  - name: drain
    timeout: ${params.patience}
