format: 1
crds: [crd.yaml]
linger: 0s
objects:
  shop:
    template: {apiVersion: reconbench.test/v1, kind: Shop, spec: {message: hello}}
phases:
  - {name: populate, steps: [{create: shop, count: 3}]}
  - {name: drain, steps: [{delete: shop}]}
