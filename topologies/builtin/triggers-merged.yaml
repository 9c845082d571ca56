format: 1
topology: triggers-merged
summary: Fission's timer, kubewatcher and canaryconfig in one process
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
