format: 1
topology: fn-shared
extends: baseline
summary: three Function controllers with shared predicates and state, which the RFC rejected
controllers:
  poolmgr-function:
    reconciler: function-shared
    watches: {Function: {predicate: poolmgr-generation}}
  newdeploy-function:
    reconciler: function-shared
    watches: {Function: {predicate: newdeploy-generation}}
  container-function:
    reconciler: function-shared
    watches: {Function: {predicate: container-generation}}
