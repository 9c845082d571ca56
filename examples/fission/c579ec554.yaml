# Fission's executor as RFC-0004 shipped: its fission-bundle at this commit, ready on PATH under the name below.
format: 1
name: "c579ec554"
run: [fission-bundle-c579ec554, "--executorPort={{.HealthPort}}"]
ready: {url: "http://{{.HealthAddr}}/readyz"}
crds: [../../topologies/api/v1/crds]
manifests: [account.yaml]
env:
  PPROF_ENABLED: "true"
  PPROF_PORT: "{{.PprofAddr}}"
  METRICS_ADDR: "{{.MetricsAddr}}"
  FISSION_DEFAULT_NAMESPACE: default
  FISSION_RESOURCE_NAMESPACES: default
  FINALIZER_ENABLED: "true"
  LEADER_ELECTION_ENABLED: "false"
  POD_NAME: executor
  POD_NAMESPACE: default
  FETCHER_IMAGE: example.invalid/fetcher
