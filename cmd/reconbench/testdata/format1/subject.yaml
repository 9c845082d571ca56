format: 1
name: widgets
package: ./cmd
run: ["{{.Bin}}", "--metrics={{.MetricsAddr}}", "--health={{.HealthAddr}}"]
env: {LOG_LEVEL: error}
crds: [crds.yaml]
namespaces: [widget-system]
webhookPort: 9443
metrics: {url: "https://{{.MetricsAddr}}/metrics", token: "{{.Token}}"}
ready: {url: "http://{{.HealthAddr}}/readyz", timeout: 30s}
