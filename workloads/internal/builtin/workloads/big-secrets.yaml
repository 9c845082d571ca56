format: 1
extends: fission
question: What does it cost to hold large Secrets that no Function uses?
params:
  functions: 12
  secrets: 200
  kilobytes: 50
objects:
  unusedSecret:
    template:
      apiVersion: v1
      kind: Secret
      metadata: {name: "unused-${index}"}
      stringData:
        blob: >-
          ${cel.bind(ten, 'xxxxxxxxxx', cel.bind(thousand, ten.replace('x', ten).replace('x', ten),
            thousand.substring(0, params.kilobytes).replace('x', thousand)))}
phases:
  - name: idle
  - name: populate
    steps:
      - {create: unusedSecret, count: "${params.secrets}"}
      - run: populate
  # The Secret that is in use must still reach its Functions.
  - name: rotate
    steps:
      - {update: secret}
  - name: drain
    steps:
      - delete: unusedSecret
      - run: drain
