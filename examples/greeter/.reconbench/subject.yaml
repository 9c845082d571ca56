format: 1
name: greeter
package: ../cmd
run: ["{{.Bin}}", "--metrics-bind-address={{.MetricsAddr}}"]
crds: [../config/crd/bases]
