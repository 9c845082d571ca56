namespace: gadget-system
namePrefix: gadget-
resources: [crd.yaml, rbac.yaml, manager.yaml]
