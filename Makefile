# Tools are kept outside the clone, so that a fresh one finds them.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/reconbench/tools

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := "$(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint"

ACTIONLINT_VERSION := 1.7.12
ACTIONLINT := "$(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint"

SIDES ?= baseline rfc0004
SIDE ?= rfc0004
export BASE ?= main

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

PROCS ?= 4

# `make lint` runs vet. `go test` and ginkgo leave out debug information by themselves.
GO_TEST := go test -vet=off -count 1 -p 2 -timeout 40m
GINKGO := RECONBENCH_TEST_BINARY="$(CURDIR)/bin/reconbench" go tool ginkgo --vet off --procs $(PROCS) --timeout 40m

# The packages that start goroutines or are shared by them, the longest first. examples/suite runs whole trials in
# its own process; the command's specs run them in another, which the detector would not see.
RACE_PACKAGES := ./envtest ./topologies ./workloads ./examples/suite ./bench \
	./bench/internal/probe ./bench/internal/relay ./bench/internal/sandbox ./bench/internal/trial ./bench/internal/webhook ./envtest/internal/... ./envtest/tempdir \
	./topologies/internal/... ./internal/history ./internal/process
# Their files of specs that are slow, and add no concurrency to what the others exercise.
RACE_SKIP := envtest/(series|existing)_test topologies/(equivalence|goroutines)_test workloads/(builtins|limits|load|plan)_test

# A measurement must not share the machine with a build.
ifndef OVERLAP
.NOTPARALLEL:
endif
.DEFAULT_GOAL := help
.PHONY: dist browser test-command test-packages test-race test-slow
.PHONY: help bench build test lint generate check-generated calibrate selfbench compare evidence

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

bench: build ## Compare baseline with rfc0004; ARGS=... passes flags on, SIDES=... picks others
	bin/reconbench run $(SIDES) $(ARGS)

compare: build ## Compare a topology at BASE=REF with the working tree; SIDE=... and ARGS=... as for bench
	bin/reconbench compare --base "$$BASE" $(SIDE) $(ARGS)

evidence: build ## Test RFC-0004's claims and write the pack to results/evidence; ARGS=--quick is shorter
	bin/reconbench evidence $(ARGS)

build: ## Build bin/reconbench
	go build -ldflags '-s -w' -o bin/reconbench ./cmd/reconbench

dist: ## Write archives and SHA256SUMS to dist/; PLATFORMS=linux/amd64 picks some, VERSION=... names them
	@.ci/dist "$(VERSION)" "$(DIST)" $(PLATFORMS)

# The tests need kube-controller-manager, which conda-forge has and the official envtest release lacks.
test test-command test-packages test-race test-slow: export RECONBENCH_BINARY_SOURCE ?= conda

browser:
	@.ci/browser >/dev/null

# Most specs wait for a cluster, so the suites overlap.
test: browser build ## Run the tests, against a real apiserver; PROCS=N of the command's specs run at a time
	@$(MAKE) --no-print-directory -k -j2 OVERLAP=1 test-command test-packages

test-command:
	$(GINKGO) --label-filter '!slow' ./cmd/reconbench

test-slow: browser build ## Run the rest: the model's long runs, and the searches from end to end
	$(GINKGO) --label-filter slow ./cmd/reconbench

# The longest come first.
test-packages:
	$(GO_TEST) ./topologies ./envtest $$(go list ./... | grep -v /cmd/reconbench$$)

# reports is concurrent only where it draws the charts. Not all tests in workloads/internal take Ginkgo flags.
test-race: ## Run the specs that exercise concurrency under the race detector
	$(GO_TEST) -race -run '^Test' $(RACE_PACKAGES) $(foreach files,$(RACE_SKIP),-ginkgo.skip-file '$(files)')
	$(GO_TEST) -race ./workloads/internal/...
	$(GO_TEST) -race -run '^Test' ./reports -ginkgo.focus 'gives the same bytes each time' -ginkgo.fail-on-empty

# The linter's cache holds paths, so one that checkouts share reports on the files of another.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/.lint-cache
lint: ## Run go vet, golangci-lint and actionlint
	@$(call install,golangci-lint,$(GOLANGCI_LINT_VERSION),github.com/golangci/golangci-lint/v2/cmd/golangci-lint)
	@$(call install,actionlint,$(ACTIONLINT_VERSION),github.com/rhysd/actionlint/cmd/actionlint)
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	$(ACTIONLINT) examples/workflows/*.yml
	for file in examples/workflows/*.yml; do sed 's|uses: reconbench/reconbench@.*|uses: ./|' $$file | $(ACTIONLINT) -stdin-filename $$file - || exit; done

generate: ## Regenerate the CRDs and deep copies
	go generate ./...

check-generated: ## Fail if generated files or go.mod are out of date
	go mod tidy -diff
	@sums() { find . -type f \( -name '*.go' -o -name '*.yaml' \) -not -path './.*' -exec cksum {} + | sort; }; \
	before=$$(sums) && go generate ./... && [ "$$before" = "$$(sums)" ] || \
	{ echo "Generated files were out of date: commit what 'make generate' writes." >&2; exit 1; }

calibrate: build ## Measure false alarms and detection on real trials (about 2 hours, on an idle machine)
	go test -run '^$$' -bench '$(or $(ONLY),Calibrate)' -benchtime 1x -timeout 5h -v ./bench/internal/calibrate

selfbench: build ## Measure the harness against its targets (about 2 hours, on an idle machine); ONLY=... picks a part
	go test -run '^$$' -bench 'Self/^($(or $(ONLY),.*))$$' -benchtime 1x -timeout 3h -v ./bench/internal/selfbench

# $(call install,NAME,VERSION,GO_PACKAGE): conda-forge's build saves compiling a tool, which takes minutes.
install = if [ -x "$(TOOLS)/$(1)-$(2)/bin/$(1)" ]; then :; \
	elif command -v micromamba >/dev/null; then \
		micromamba create -y -q -p "$(TOOLS)/$(1)-$(2)" --override-channels -c conda-forge $(1)=$(2); \
	else \
		GOBIN="$(TOOLS)/$(1)-$(2)/bin" go install $(3)@v$(2); \
	fi
