format: 1
topology: triggers-apart
extends: triggers-merged
summary: the same three, each in a process of its own, as Fission runs them
processes:
  timer: {controllers: [timetrigger]}
  kubewatcher: {controllers: [kuberneteswatchtrigger]}
  canaryconfig: {controllers: [canaryconfig]}
