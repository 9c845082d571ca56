apiVersion: examples.reconbench.test/v1
kind: Greeting
metadata:
  name: sample
spec:
  name: world
