GENERATORS += chart-generate

.PHONY: chart-generate chart

# The Kustomize bases of the two workloads are the chart's, with default values and without Helm's own labels.
chart-generate: assets
	go run ./hack/chart
	for component in manager prober; do \
	  { echo '# Generated from charts/peerwatch by `make generate`. Do not edit.'; \
	    helm template peerwatch charts/peerwatch --namespace peerwatch --kube-version $(KUBERNETES_VERSION).0 --show-only templates/$$component.yaml | \
	      grep -vE '^ *$$|^# Source:|^ *(helm.sh/chart|app.kubernetes.io/(managed-by|instance)):' | sed 's/ *$$//'; } >config/$$component/$$component.yaml; \
	done

chart: ## Package the Helm chart into dist/.
	helm lint --strict --quiet charts/peerwatch
	rm -f dist/peerwatch-*.tgz
	helm package charts/peerwatch --destination dist
