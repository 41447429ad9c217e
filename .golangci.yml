version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way. Tests may wire the real parts together.
    depguard:
      rules:
        screen:
          files: ["**/tui/**", "**/composer/**", "**/transcript/**", "**/client/**", "**/encode/**", "**/internal/**", "!$test"]
          deny:
            - pkg: github.com/staple/staple/service
              desc: the screen only speaks the wire
            - pkg: github.com/staple/staple/harness
              desc: the screen only speaks the wire
        harness:
          files: ["**/harness/**"]
          deny:
            - pkg: github.com/staple/staple/service
              desc: the harness runs without a service
        server:
          files: ["**/harness/**", "**/service/**", "!$test"]
          deny:
            - pkg: charm.land
              desc: the service has no screen
            - pkg: github.com/staple/staple/client
              desc: only cli wires the two ends together
        wire:
          files: ["**/wire/**", "!$test"]
          deny:
            - pkg: github.com/staple/staple
              desc: wire imports nothing of ours
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]

run:
  allow-parallel-runners: true
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
