# The executor's Pods run as this account, which Fission's chart makes. The apiserver refuses them without it.
apiVersion: v1
kind: ServiceAccount
metadata: {name: fission-fetcher}
