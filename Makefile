SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

VERSION := 0.2.0
CACHE := $(CURDIR)/.cache
TOOLS := $(CACHE)/tools
LDFLAGS := -s -w -X github.com/peerwatch/peerwatch/internal/version.Version=$(VERSION)

export CGO_ENABLED := 0
export PATH := $(TOOLS):$(CACHE)/conda/bin:$(PATH)

include hack/make/*.mk

.PHONY: help
help: ## List the targets.
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{printf "  %-12s %s\n", $$1, $$2}'

.PHONY: build
build: ## Build the programs into bin/.
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

# These start no goroutine, so the race detector would only slow them.
sequential := ./test/sim ./internal/evaluator/... ./internal/detector

.PHONY: test
test: build assets ## Run the unit, simulator and API server tests. RACE=1 adds the race detector.
	go test -timeout 20m $(sequential)
	$(if $(RACE),CGO_ENABLED=1) go test $(if $(RACE),-race) -timeout 20m $$(go list ./... | grep -vxF "$$(go list $(sequential))")

.PHONY: soak-sim
soak-sim: ## Run 10,000 random fault histories, and 108 node-days of loss.
	go test -timeout 3h ./test/sim -run Histories -histories 10000
	go test -timeout 3h ./test/sim -run Scenarios -scenarios long -seeds 9

.PHONY: demo
demo: build assets ## Kill a peer beside a real API server and watch the verdict. KEEP=1 stays up.
	@go build -o $(TOOLS)/demo ./hack/demo
	@exec $(TOOLS)/demo $(if $(KEEP),-keep)

.PHONY: clean
clean: ## Remove what was built and fetched.
	rm -rf bin dist $(CACHE)
