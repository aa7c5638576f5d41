version: "2"

run:
  build-tags: [servers, bench, soak]
  timeout: 15m

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - makezero
    - nilnesserr
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    staticcheck:
      checks:
        - all
        - -QF* # matters of taste
        - -ST1000
        - -ST1003
        - -ST1005 # errors are sentences for users, and may start with a name
        - -ST1020
        - -ST1021
        - -ST1022
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [errcheck, bodyclose]
      - path: _test\.go
        text: "ST1001" # dot imports of test helpers

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
