# The wiring of the nine processes of Fission's control plane that run controllers, at 4d291127d. The logger is left out,
# since it runs on every node. The executor and the three of triggers-apart have their logic. The others only read.
format: 1
topology: control-plane
extends: rfc0004
controllers:
  timetrigger:
    reconciler: timer
    watches: {TimeTrigger: {predicate: generation}}
  kuberneteswatchtrigger:
    reconciler: kubewatcher
    watches: {KubernetesWatchTrigger: {predicate: generation}}
  canaryconfig:
    reconciler: canary
    watches: {CanaryConfig: {predicate: generation}}
  router-httptrigger:
    reconciler: read
    watches: {HTTPTrigger: {predicate: generation}}
  router-function:
    reconciler: read
    watches: {Function: {predicate: generation}}
  buildermgr-environment:
    reconciler: read
    watches: {Environment: {predicate: generation}}
  # Fission passes only the events that ask for a build.
  buildermgr-package:
    reconciler: read
    workers: 5
    watches: {Package: {predicate: version}}
  messagequeuetrigger:
    reconciler: read
    workers: 4
    watches: {MessageQueueTrigger: {predicate: generation}}
  mqt-keda-scaler:
    reconciler: read
    workers: 4
    watches: {MessageQueueTrigger: {predicate: generation}}
  mcp-function:
    reconciler: read
    watches: {Function: {predicate: generation}}
processes:
  executor: {controllers: [executor-*, poolmgr-*]}
  router: {controllers: [router-*]}
  buildermgr: {controllers: [buildermgr-*]}
  timer: {controllers: [timetrigger]}
  kubewatcher: {controllers: [kuberneteswatchtrigger]}
  canaryconfig: {controllers: [canaryconfig]}
  mqtrigger: {controllers: [messagequeuetrigger]}
  mqt-keda: {controllers: [mqt-keda-scaler]}
  mcp: {controllers: [mcp-function]}
