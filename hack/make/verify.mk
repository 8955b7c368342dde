.PHONY: generate
generate: $(TOOLS)/controller-gen ## Regenerate deep copies, CRDs, RBAC and what is made from them.
	$(TOOLS)/controller-gen object crd paths=./api/... output:crd:dir=config/crd/bases
	$(TOOLS)/controller-gen rbac:roleName=peerwatch-manager,fileName=manager_role.yaml paths=./controllers/... output:rbac:dir=config/rbac
	$(TOOLS)/controller-gen rbac:roleName=peerwatch-prober,fileName=prober_role.yaml paths=./internal/prober/... output:rbac:dir=config/rbac
	go run ./hack/apidocs config/crd/bases/peerwatch.io_{peers,peerobservations,verificationrounds}.yaml >docs/api.md
	$(if $(GENERATORS),$(MAKE) $(GENERATORS))

checksums = find api config charts docs -type f -exec cksum {} + | sort -k3

.PHONY: verify
verify: lint ## Check generated files, formatting, vet and lint.
	@before=$$($(checksums)); $(MAKE) generate; \
	  diff <(echo "$$before") <($(checksums)) || { echo 'generated files were out of date: commit the new ones' >&2; exit 1; }
	@unformatted=$$(gofmt -l api cmd controllers hack internal test); \
	  [ -z "$$unformatted" ] || { echo "run gofmt -w on: $$unformatted" >&2; exit 1; }
	go vet -tags e2e ./...

.PHONY: lint
lint: $(TOOLS)/golangci-lint ## Run golangci-lint on all code, tests too.
	$(TOOLS)/golangci-lint run ./...
	cd test/bench && $(TOOLS)/golangci-lint run ./...
