# Fission's timer, kubewatcher and canaryconfig: its fission-bundle at 4d291127d, ready on PATH under the name below.
format: 1
name: apart
crds: [../../topologies/api/v1/crds, ../../topologies/api/v1/schemaless.yaml]
env:
  PPROF_ENABLED: "true"
  PPROF_PORT: "{{.PprofAddr}}"
  FISSION_DEFAULT_NAMESPACE: default
  FISSION_RESOURCE_NAMESPACES: default
  # No traffic is ever measured, so nothing need answer here.
  PROMETHEUS_SERVER_SERVICE_HOST: 127.0.0.1
  PROMETHEUS_SERVER_SERVICE_PORT: "9"
processes:
  timer: {run: [fission-bundle-4d291127d, --timer]}
  kubewatcher: {run: [fission-bundle-4d291127d, --kubewatcher]}
  canaryconfig: {run: [fission-bundle-4d291127d, --canaryConfig]}
