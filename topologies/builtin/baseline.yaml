format: 1
topology: baseline
summary: a controller for each kind and backend, and standalone informer factories
caches:
  Pod: {labels: executorType=poolmgr}
informers:
  newdeploy: {kinds: [Deployment, Service], labels: executorType=newdeploy, resync: 30m}
  container: {kinds: [Deployment, Service], labels: executorType=container, resync: 30m}
controllers:
  poolmgr-function:
    reconciler: poolmgr-function
    watches: {Function: {predicate: generation}}
  newdeploy-function:
    reconciler: newdeploy-function
    watches: {Function: {predicate: generation}}
  container-function:
    reconciler: container-function
    watches: {Function: {predicate: generation}}
  poolmgr-environment:
    reconciler: poolmgr-environment
    resync: 30m
    watches: {Environment: {predicate: generation}}
  newdeploy-environment:
    reconciler: newdeploy-environment
    watches: {Environment: {predicate: generation}}
  executor-configmap:
    reconciler: configmap
    watches: {ConfigMap: {predicate: updates}}
  executor-secret:
    reconciler: secret
    watches: {Secret: {predicate: updates}}
  poolmgr-replicaset:
    reconciler: replicaset
    watches: {ReplicaSet: {predicate: pool-generation}}
  poolmgr-readypod:
    reconciler: ready-pod
    watches: {Pod: {predicate: warm-pods}}
