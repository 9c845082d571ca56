format: 1
name: shop
package: .
run: ["{{.Bin}}"]
crds: [crd.yaml]
