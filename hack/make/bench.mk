# Each row is a test in test/bench, but for Plugin. docs/performance.md says what they measure.
ROWS ?= Requests Failover FullNode ManyPods Detection FalseVerdicts AdaptiveThreshold Tradeoff Prober ProberPod Scale Plugin Kubelets Soak
BENCH_FLAGS ?=

.PHONY: bench
bench: build assets $(if $(filter Kubelets Requests Failover ProberPod FullNode ManyPods,$(ROWS)),e2e-deps image) ## Measure peerwatch beside memberlist and stock Kubernetes. ROWS="Detection Scale" picks rows.
	go -C test/bench test -c -o $(TOOLS)/bench .
	@for row in $(ROWS); do \
	  if [ $$row = Plugin ]; then go test ./internal/cli -run '^$$' -bench Commands -benchtime 5x -timeout 0; continue; fi; \
	  grep -qx Test$$row <($(TOOLS)/bench -test.list .) || { echo "ROWS: there is no row $$row" >&2; exit 1; }; \
	  (cd test/bench && $(TOOLS)/bench -test.run "^Test$$row$$" $(BENCH_FLAGS)); \
	done
