format: 1
topology: rfc0004
extends: self-heal
summary: "ten Function workers: RFC-0004 as shipped"
controllers:
  executor-function: {workers: 10}
