version: "2"
run:
  timeout: 30m
  allow-parallel-runners: true
linters:
  default: standard
  disable:
    - govet # `make lint` runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
    # Which folder may import which. Tests are exempt.
    depguard:
      rules:
        topologies:
          list-mode: lax
          files: ["${base-path}/topologies/**", "!$test"]
          allow: [github.com/reconbench/reconbench/internal, github.com/reconbench/reconbench/topologies]
          deny: &the-rest
            - pkg: github.com/reconbench/reconbench
              desc: see the table of imports in docs/architecture.md
        envtest:
          list-mode: lax
          files: ["${base-path}/envtest/**", "!$test"]
          allow: [github.com/reconbench/reconbench/internal, github.com/reconbench/reconbench/envtest]
          deny: *the-rest
        workloads:
          list-mode: lax
          files: ["${base-path}/workloads/**", "!$test"]
          allow: [github.com/reconbench/reconbench/internal, github.com/reconbench/reconbench/workloads, github.com/reconbench/reconbench/topologies/api]
          deny: *the-rest
        bench:
          list-mode: lax
          files: ["${base-path}/bench/**", "!$test"]
          allow:
            - github.com/reconbench/reconbench/internal
            - github.com/reconbench/reconbench/bench
            - github.com/reconbench/reconbench/envtest
            - github.com/reconbench/reconbench/workloads
          deny: *the-rest
        reports:
          list-mode: lax
          files: ["${base-path}/reports/**", "!$test"]
          allow: [github.com/reconbench/reconbench/internal, github.com/reconbench/reconbench/reports, github.com/reconbench/reconbench/bench/result]
          deny: *the-rest
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/quantity/**", "!${base-path}/internal/wording/**", "!$test"]
          allow: [github.com/reconbench/reconbench/internal]
          deny: *the-rest
        wording:
          list-mode: lax
          files: ["${base-path}/internal/quantity/**", "${base-path}/internal/wording/**", "!$test"]
          allow: [github.com/reconbench/reconbench/internal, github.com/reconbench/reconbench/bench/result]
          deny: *the-rest
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/reconbench/reconbench]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
