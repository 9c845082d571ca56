# Fission has no such program. This is for a fission-bundle at 4d291127d that was changed to register the three
# controllers with one manager when it is given all three flags.
format: 1
name: merged
run: [fission-bundle-4d291127d-merged, --timer, --kubewatcher, --canaryConfig]
crds: [../../topologies/api/v1/crds, ../../topologies/api/v1/schemaless.yaml]
env:
  PPROF_ENABLED: "true"
  PPROF_PORT: "{{.PprofAddr}}"
  FISSION_DEFAULT_NAMESPACE: default
  FISSION_RESOURCE_NAMESPACES: default
  # No traffic is ever measured, so nothing need answer here.
  PROMETHEUS_SERVER_SERVICE_HOST: 127.0.0.1
  PROMETHEUS_SERVER_SERVICE_PORT: "9"
