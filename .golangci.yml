version: "2"

run:
  build-tags: [integration]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - lll
    - makezero
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # The one-way flow of docs/architecture.md. Tests may import what they like.
    depguard:
      rules:
        pure:
          files: ["**/internal/facts/*.go", "**/internal/checks/*.go", "**/internal/pipeline/assemble/*.go", "!$test"]
          deny:
            - {pkg: os, desc: facts and checks do no I/O}
            - {pkg: net/http, desc: facts and checks do no I/O}
            - {pkg: hudidoctor/internal/storage, desc: only collectors read}
            - {pkg: hudidoctor/internal/collectors, desc: collectors come earlier in the flow}
            - {pkg: hudidoctor/masking, desc: masking comes later in the flow}
        reading:
          files: ["**/collectors/*.go", "**/internal/{storage,hudi,avro,hfile,column,keys,spark,flink,exceptions}/**", "!$test"]
          deny:
            - {pkg: hudidoctor/internal/checks, desc: readers give facts and judge nothing}
            - {pkg: hudidoctor/masking, desc: masking comes later in the flow}
            - {pkg: hudidoctor/sinks, desc: readers write nothing}
            - {pkg: hudidoctor/internal/render, desc: readers print nothing}
        leaving:
          files: ["**/sinks/*.go", "**/internal/{render,history,catalog}/**", "**/internal/service/api/*.go", "!$test"]
          deny:
            - {pkg: hudidoctor/internal/collectors, desc: only masked values may leave}
            - {pkg: hudidoctor/internal/facts, desc: only masked values may leave}
            - {pkg: hudidoctor/internal/pipeline/assemble, desc: only masked values may leave}
        arrow:
          files: ["!**/internal/bundle/*.go", "!$test"]
          deny:
            - {pkg: github.com/apache/arrow, desc: only the bundle holds Arrow}
    govet:
      settings:
        printf:
          funcs: [hudidoctor/internal/privacy/safe.Sprintf]
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling] # Close, Flush, Fprint and the like

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
