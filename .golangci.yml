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
    # The one-way flow of docs/architecture.md: what each area may import of the project. Tests may import what they like.
    depguard:
      rules:
        format:
          list-mode: lax
          files: ["**/internal/{format,process}/**", "**/internal/privacy/{safe,shape}/*.go", "!$test"]
          deny: &project [{pkg: hudidoctor/, desc: it comes later in the flow}]
          allow: [
            hudidoctor/internal/format, hudidoctor/internal/process, hudidoctor/internal/privacy/safe,
            hudidoctor/internal/privacy/shape,
          ]
        storage:
          list-mode: lax
          files: ["**/internal/storage/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/privacy/safe, hudidoctor/internal/privacy/shape,
            hudidoctor/internal/format, hudidoctor/internal/storage,
          ]
        hudi:
          list-mode: lax
          files: ["**/internal/hudi/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/privacy/safe, hudidoctor/internal/privacy/shape,
            hudidoctor/internal/format, hudidoctor/internal/storage, hudidoctor/internal/hudi,
          ]
        settings:
          list-mode: lax
          files: ["**/internal/settings/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/privacy/safe, hudidoctor/internal/privacy/shape,
            hudidoctor/internal/format, hudidoctor/internal/storage, hudidoctor/internal/hudi, hudidoctor/internal/settings,
          ]
        facts:
          list-mode: lax
          files: ["**/internal/facts/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/privacy/safe, hudidoctor/internal/privacy/shape,
            hudidoctor/internal/format, hudidoctor/internal/storage$, hudidoctor/internal/hudi, hudidoctor/internal/facts,
            hudidoctor/reporter/report,
          ]
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/privacy/safe, hudidoctor/internal/privacy/shape,
            hudidoctor/internal/format, hudidoctor/internal/storage, hudidoctor/internal/hudi, hudidoctor/internal/facts,
            hudidoctor/internal/engine, hudidoctor/reporter/report,
          ]
        collectors:
          list-mode: lax
          files: ["**/internal/collectors/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/privacy/safe, hudidoctor/internal/privacy/shape,
            hudidoctor/internal/format, hudidoctor/internal/storage, hudidoctor/internal/hudi, hudidoctor/internal/settings,
            hudidoctor/internal/facts, hudidoctor/internal/engine, hudidoctor/internal/collectors, hudidoctor/reporter/report,
          ]
        checks:
          list-mode: lax
          files: ["**/internal/checks/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/privacy/safe, hudidoctor/internal/privacy/shape,
            hudidoctor/internal/format, hudidoctor/internal/hudi, hudidoctor/internal/settings/usage, hudidoctor/internal/facts,
            hudidoctor/internal/privacy/known, hudidoctor/internal/checks, hudidoctor/reporter/report,
          ]
        privacy:
          list-mode: lax
          files: ["**/internal/privacy/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/format, hudidoctor/internal/storage, hudidoctor/internal/hudi,
            hudidoctor/internal/settings, hudidoctor/internal/facts, hudidoctor/internal/engine/logs, hudidoctor/internal/privacy,
            hudidoctor/reporter/report,
          ]
        bundle:
          list-mode: lax
          files: ["**/internal/bundle/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/format, hudidoctor/internal/storage, hudidoctor/internal/hudi,
            hudidoctor/internal/settings, hudidoctor/internal/facts, hudidoctor/internal/engine, hudidoctor/internal/privacy,
            hudidoctor/internal/bundle, hudidoctor/reporter/report,
          ]
        render:
          list-mode: lax
          files: ["**/internal/render/**", "!$test"]
          deny: *project
          allow: [
            hudidoctor/internal/process, hudidoctor/internal/format, hudidoctor/internal/hudi/options, hudidoctor/internal/render,
            hudidoctor/reporter/report,
          ]
        pipeline:
          files: ["**/internal/pipeline/**", "**/{reporter,masking,sinks}/**", "!$test"]
          deny:
            - {pkg: hudidoctor/internal/audit, desc: it runs the pipeline}
            - {pkg: hudidoctor/internal/service, desc: it runs audits}
        audit:
          files: ["**/internal/audit/**", "!$test"]
          deny: [{pkg: hudidoctor/internal/service, desc: it runs audits}]
        internal:
          files: ["**/internal/**", "!**/cli/internal/**", "!$test"]
          deny: [{pkg: hudidoctor/cli, desc: the command line comes last}]
        pure:
          files: ["**/internal/facts/*.go", "**/internal/{checks,pipeline/assemble}/**", "!$test"]
          deny:
            - {pkg: os, desc: facts and checks do no I/O}
            - {pkg: net/http, desc: facts and checks do no I/O}
            - {pkg: hudidoctor/internal/storage, desc: only collectors read}
        leaving:
          files: [
            "**/{sinks,masking}/*.go", "**/internal/pipeline/save/*.go", "**/internal/audit/{history,ranking,views}/**",
            "**/internal/service/**", "!$test",
          ]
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
