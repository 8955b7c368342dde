version: "2"
run:
  build-tags: [e2e]
  allow-parallel-runners: true
linters:
  default: none
  enable: [govet, staticcheck, errcheck, unused, ineffassign, revive, unparam, misspell, ginkgolinter, loggercheck, depguard]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    depguard:
      rules:
        decisions-do-no-io:
          files: ["**/internal/membership/*", "**/internal/wire/*", "**/internal/detector/*", "**/internal/evaluator/**", "**/internal/withdrawal/*", "!$test"]
          deny:
            - {pkg: k8s.io, desc: decisions know nothing of Kubernetes}
            - {pkg: sigs.k8s.io, desc: decisions know nothing of Kubernetes}
            - {pkg: os$, desc: decisions do no I/O}
            - {pkg: net$, desc: decisions do no I/O}
        prober-stays-small:
          files: ["**/api/**", "**/internal/prober/*", "**/internal/convert/*", "**/cmd/prober/*", "!$test"]
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: it doubles the prober's memory}
            - {pkg: k8s.io/api/, desc: it doubles the prober's memory}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [revive], text: dot-imports, path: _test\.go}
