GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint

SIDES ?= baseline rfc0004
SIDE ?= rfc0004
export BASE ?= main

# A measurement must not share the machine with a build.
.NOTPARALLEL:
.DEFAULT_GOAL := help
.PHONY: help bench build test lint generate check-generated calibrate compare

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

bench: build ## Compare baseline with rfc0004; ARGS=... passes flags on, SIDES=... picks others
	bin/reconbench run $(SIDES) $(ARGS)

compare: build ## Compare a topology at BASE=REF with the working tree; SIDE=... and ARGS=... as for bench
	bin/reconbench compare --base "$$BASE" $(SIDE) $(ARGS)

build: ## Build bin/reconbench
	go build -o bin/reconbench ./cmd/reconbench

# The command's specs mostly wait for their clusters, so they run side by side.
test: ## Run every test, against a real apiserver
	go test -timeout 20m $$(go list ./... | grep -v /cmd/reconbench$$)
	go tool ginkgo --procs 3 --timeout 40m ./cmd/reconbench

lint: $(GOLANGCI_LINT) ## Run golangci-lint and go vet
	$(GOLANGCI_LINT) run ./...
	go vet ./...

generate: ## Regenerate the CRDs and deep copies
	go generate ./...

check-generated: ## Fail if generated files or go.mod are out of date
	go mod tidy -diff
	@sums() { find . -type f \( -name '*.go' -o -name '*.yaml' \) -not -path './.*' -exec cksum {} + | sort; }; \
	before=$$(sums) && go generate ./... && [ "$$before" = "$$(sums)" ] || \
	{ echo "Generated files were out of date: commit what 'make generate' writes." >&2; exit 1; }

calibrate: build ## Measure false alarms and detection on real trials (about half an hour, on an idle machine)
	go test -run '^$$' -bench '$(or $(ONLY),Calibrate)' -benchtime 1x -timeout 3h -v ./bench/internal/calibrate

# conda-forge's build saves compiling the linter, which takes minutes.
$(GOLANGCI_LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create -y -q -p "$(CURDIR)/$(@D:/bin=)" --override-channels -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); \
	else \
		GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); \
	fi
