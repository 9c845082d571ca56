format: 1
name: syncs=1
run:
  - "{{.ControllerManager}}"
  - --concurrent-deployment-syncs=1
  - --controllers=deployment-controller,replicaset-controller,garbage-collector-controller
  - --kubeconfig={{.Kubeconfig}}
  - --kube-api-qps=1000
  - --kube-api-burst=1000
  - --leader-elect=false
  - --bind-address=127.0.0.1
  - --secure-port={{.MetricsPort}}
  - --authentication-kubeconfig={{.Kubeconfig}}
  - --authentication-skip-lookup
  - --authorization-kubeconfig={{.Kubeconfig}}
metrics: {url: "https://{{.MetricsAddr}}/metrics", token: "{{.Token}}"}
pprof: {url: "https://{{.MetricsAddr}}/debug/pprof", token: "{{.Token}}"}
