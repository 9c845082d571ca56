format: 1
topology: env-merged
extends: baseline
summary: one Environment controller
controllers:
  poolmgr-environment: null
  newdeploy-environment: null
  executor-environment:
    reconciler: environment
    resync: 30m
    watches: {Environment: {predicate: generation}}
