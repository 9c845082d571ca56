GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint

ACTIONLINT_VERSION := 1.7.12
ACTIONLINT := .tools/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint

SIDES ?= baseline rfc0004
SIDE ?= rfc0004
export BASE ?= main

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

PROCS ?= 4

# A measurement must not share the machine with a build.
ifndef OVERLAP
.NOTPARALLEL:
endif
.DEFAULT_GOAL := help
.PHONY: dist test-command test-packages test-race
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
	go build -o bin/reconbench ./cmd/reconbench

dist: ## Write archives and SHA256SUMS to dist/; PLATFORMS=linux/amd64 picks some, VERSION=... names them
	@.ci/dist "$(VERSION)" "$(DIST)" $(PLATFORMS)

# Most specs wait for a cluster, so the suites overlap.
test: build ## Run every test, against a real apiserver; PROCS=N of the command's specs run at a time
	@$(MAKE) --no-print-directory -k -j2 OVERLAP=1 test-command test-packages

test-command:
	RECONBENCH_TEST_BINARY="$(CURDIR)/bin/reconbench" go tool ginkgo --procs $(PROCS) --timeout 40m ./cmd/reconbench

# The longest come first.
test-packages:
	go test -count 1 -p 2 -timeout 40m ./topologies ./envtest $$(go list ./... | grep -v /cmd/reconbench$$)

# The command's specs are left out: what they run is another process. calibrate and selfbench have only benchmarks.
test-race: ## Run the unit and concurrency tests under the race detector
	go test -race -count 1 -p 2 -timeout 40m $$(go list ./... | grep -v -e /cmd/reconbench$$ -e /calibrate$$ -e /selfbench$$)

lint: $(GOLANGCI_LINT) $(ACTIONLINT) ## Run golangci-lint, go vet and actionlint
	$(GOLANGCI_LINT) run ./...
	go vet ./...
	$(ACTIONLINT) examples/workflows/*.yml
	sed 's|uses: reconbench/reconbench@.*|uses: ./|' examples/workflows/reconbench.yml | $(ACTIONLINT) -stdin-filename examples/workflows/reconbench.yml -

generate: ## Regenerate the CRDs and deep copies
	go generate ./...

check-generated: ## Fail if generated files or go.mod are out of date
	go mod tidy -diff
	@sums() { find . -type f \( -name '*.go' -o -name '*.yaml' \) -not -path './.*' -exec cksum {} + | sort; }; \
	before=$$(sums) && go generate ./... && [ "$$before" = "$$(sums)" ] || \
	{ echo "Generated files were out of date: commit what 'make generate' writes." >&2; exit 1; }

calibrate: build ## Measure false alarms and detection on real trials (about half an hour, on an idle machine)
	go test -run '^$$' -bench '$(or $(ONLY),Calibrate)' -benchtime 1x -timeout 3h -v ./bench/internal/calibrate

selfbench: build ## Measure the harness against its targets (about 15 minutes, on an idle machine); ONLY=... picks a part
	go test -run '^$$' -bench 'Self/^($(or $(ONLY),.*))$$' -benchtime 1x -timeout 1h -v ./bench/internal/selfbench

# $(call install,NAME,VERSION,GO_PACKAGE): conda-forge's build saves compiling a tool, which takes minutes.
install = if command -v micromamba >/dev/null; then \
		micromamba create -y -q -p "$(CURDIR)/.tools/$(1)-$(2)" --override-channels -c conda-forge $(1)=$(2); \
	else \
		GOBIN="$(CURDIR)/.tools/$(1)-$(2)/bin" go install $(3)@v$(2); \
	fi

$(GOLANGCI_LINT):
	$(call install,golangci-lint,$(GOLANGCI_LINT_VERSION),github.com/golangci/golangci-lint/v2/cmd/golangci-lint)

$(ACTIONLINT):
	$(call install,actionlint,$(ACTIONLINT_VERSION),github.com/rhysd/actionlint/cmd/actionlint)
