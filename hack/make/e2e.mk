# Only packages that have e2e-tagged tests, or the rest would run a second time.
e2e_tagged = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build.* e2e' ./internal/cli ./test)))
# The longest suite mostly waits, so it starts first and the others take turns beside it.
E2E_PACKAGES ?= ./test/e2e/ $(filter-out ./test/e2e/,$(e2e_tagged))
E2E_TIMEOUT ?= 40m
E2E_FLAGS ?=

e2e_test = go test -tags e2e -p 2 -count 1 -v -timeout $(E2E_TIMEOUT)

.PHONY: e2e e2e-full check-cluster e2e-deps cluster

e2e: e2e-deps ## Run the end-to-end tests on real kubelets in network namespaces (Linux, root).
	@$(MAKE) --no-print-directory build assets image chart
	$(e2e_test) $(E2E_PACKAGES) $(E2E_FLAGS)

e2e-full: ## Run them with the slow cases and the small clusters too.
	@PEERWATCH_E2E=full $(MAKE) --no-print-directory e2e E2E_TIMEOUT=90m

check-cluster: build ## Check the release in the cluster of KUBECONFIG. It injects no fault.
	PEERWATCH_E2E=existing $(e2e_test) ./test/e2e $(E2E_FLAGS)

e2e-deps: ## Install what the test cluster needs (Linux, root).
	hack/e2e-deps.sh $(CACHE)/conda
	@$(MAKE) --no-print-directory $(TOOLS)/kine $(TOOLS)/etcd

cluster: e2e-deps ## Run a test cluster until Ctrl-C; bin/cluster then drives it. NODES="a b" names its nodes, and SERVERS=3 makes three of them servers.
	go build -o bin/cluster ./test/cluster/cmd/cluster
	bin/cluster $(if $(SERVERS),-servers $(SERVERS)) up $(NODES)

# SQLite needs cgo. Light optimisation and no debug information keep a cold build short.
$(TOOLS)/kine: hack/kine/go.mod hack/kine/main.go
	CGO_ENABLED=1 CGO_CFLAGS=-O1 go build -C hack/kine -buildvcs=false -gcflags=all=-dwarf=false -ldflags='-s -w' -o $@ .
