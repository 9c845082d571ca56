format: 1
topology: one-cache
extends: fn-merged
summary: "no standalone factories: the manager's cache, scoped by label"
informers: null
caches:
  Deployment: {labels: "executorType in (container,newdeploy)"}
  Service: {labels: "executorType in (container,newdeploy)"}
