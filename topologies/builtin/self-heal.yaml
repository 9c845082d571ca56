format: 1
topology: self-heal
extends: finalizer
summary: delete-only Deployment and Service watches
controllers:
  executor-function:
    watches:
      Deployment: {handler: function-by-labels, predicate: deletes}
      Service: {handler: function-by-labels, predicate: deletes}
