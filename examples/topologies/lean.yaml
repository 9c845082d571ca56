# The executor reads no more of a Secret from its cache than the version.
format: 1
topology: lean
extends: rfc0004
caches:
  Secret: {metadataOnly: true}
