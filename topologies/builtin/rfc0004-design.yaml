format: 1
topology: rfc0004-design
extends: rfc0004
summary: "level-triggered, with mapped watches: RFC-0004 as designed"
caches:
  HorizontalPodAutoscaler: {labels: "executorType in (container,newdeploy)"}
controllers:
  executor-environment: null
  executor-configmap: null
  executor-secret: null
  executor-function:
    reconciler: function-level
    watches:
      Environment: {handler: pool-and-users, predicate: generation}
      ConfigMap: {handler: users, predicate: version}
      Secret: {handler: users, predicate: version}
      Deployment: {predicate: deletes-and-edits}
      Service: {predicate: deletes-and-edits}
      HorizontalPodAutoscaler: {handler: function-by-labels, predicate: deletes-and-edits}
