# Run with --controllers none, so that the subject is the only thing that rolls Deployments out:
#
#   reconbench run syncs-1.yaml syncs-10.yaml --controllers none
format: 1
question: What do more Deployment workers buy, and cost, under bursts of rollouts?
timeout: 1m

params:
  deployments: 40
  operations: 120
  rate: 40

objects:
  deployment:
    template:
      apiVersion: apps/v1
      kind: Deployment
      spec:
        replicas: 1
        # There is no kubelet, so no Pod turns ready. Recreate does not wait for that.
        strategy: {type: Recreate}
        revisionHistoryLimit: 0
        selector: {matchLabels: {app: "${name}"}}
        template:
          metadata: {labels: {app: "${name}"}}
          spec:
            containers: [{name: app, image: "example.invalid/app:${revision}"}]
    children:
      replicaSet: {apiVersion: apps/v1, kind: ReplicaSet}
    rules:
      its one Pod has the current template: >-
        self.status.?observedGeneration.orValue(0) == self.metadata.generation &&
        self.status.?updatedReplicas.orValue(0) == 1 && self.status.?replicas.orValue(0) == 1

phases:
  - name: idle
    steps:
      - wait: 1s
  - name: populate
    steps:
      - {create: deployment, count: "${params.deployments}"}
  - name: churn
    steps:
      - {churn: deployment, count: "${params.operations}", rate: "${params.rate}", arrivals: burst, mix: {update: 1}}
  - name: drain
    steps:
      - delete: deployment
