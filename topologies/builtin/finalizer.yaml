format: 1
topology: finalizer
extends: one-cache
summary: the clean-up finalizer
knobs: {finalizer: true}
controllers:
  executor-function:
    watches: {Function: {predicate: generation-or-terminating}}
