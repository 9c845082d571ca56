format: 1
topology: fn-merged
extends: env-merged
summary: one Function controller, with one worker
controllers:
  poolmgr-function: null
  newdeploy-function: null
  container-function: null
  executor-function:
    reconciler: function
    watches: {Function: {predicate: generation}}
