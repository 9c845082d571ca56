# The best shape that a search around rfc0004 found. docs/shapes.md has its figures, and what it gives up.
format: 1
topology: swift
extends: rfc0004
caches:
  Secret: {metadataOnly: true}
controllers:
  executor-function: {workers: 20}
knobs:
  queue: classic
  finalizer: false
