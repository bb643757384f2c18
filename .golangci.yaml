version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error, float-compare] # both are a matter of the case at hand
    # Imports point down the layout in docs/architecture.md. Each rule lists all that
    # one layer may import of the project; tests may import anything.
    depguard:
      rules:
        base:
          files: ["**/internal/store/*.go", "**/internal/config/**", "**/internal/extract/**", "**/internal/child/**",
                  "**/internal/cron/**", "**/internal/pace/**", "**/internal/text/**", "**/internal/outbound/**", "**/internal/remote/*.go", "!$test"]
          deny: &project [{pkg: office/, desc: "imports point down the layout in docs/architecture.md"}]
          list-mode: lax
          allow: [office/internal/config, office/internal/text, office/internal/pace, office/internal/cron, office/internal/store$, office/internal/outbound]
        llm:
          files: ["**/internal/llm/**", "!$test", "!**/*test/*.go"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/pace, office/internal/config, office/internal/llm, office/internal/child, office/internal/outbound]
        records:
          files: ["**/internal/board/**", "**/internal/memory/**", "**/internal/budget/**", "**/internal/notice/**", "!$test"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/pace, office/internal/store, office/internal/config, office/internal/extract, office/internal/llm$,
                  office/internal/notice, office/internal/memory]
        learn:
          files: ["**/internal/learn/**", "!$test"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/pace, office/internal/store, office/internal/config, office/internal/memory, office/internal/board]
        tools:
          files: ["**/internal/tool/**", "!$test", "!**/*test/*.go"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/pace, office/internal/store, office/internal/config, office/internal/extract, office/internal/llm$,
                  office/internal/notice, office/internal/memory, office/internal/board, office/internal/tool$,
                  office/internal/child, office/internal/outbound]
        gate:
          files: ["**/internal/gate/**", "!$test"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/pace, office/internal/store, office/internal/config, office/internal/llm$, office/internal/notice,
                  office/internal/memory, office/internal/board, office/internal/learn, office/internal/tool$]
        run:
          files: ["**/internal/run/**", "!$test"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/store, office/internal/config, office/internal/llm$, office/internal/notice,
                  office/internal/memory, office/internal/board, office/internal/budget, office/internal/learn, office/internal/tool$,
                  office/internal/gate]
        day:
          files: ["**/internal/schedule/**", "**/internal/brief/**", "**/internal/watchdog/**",
                  "**/internal/trace/**", "**/internal/backup/**", "**/internal/service/**", "!$test"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/pace, office/internal/store, office/internal/config, office/internal/llm$, office/internal/notice,
                  office/internal/memory, office/internal/board, office/internal/budget, office/internal/tool$,
                  office/internal/cron, office/internal/watchdog, office/internal/brief, office/internal/gate, office/internal/run,
                  office/internal/learn, office/internal/outbound]
        trials:
          files: ["**/internal/scratch/**", "**/internal/rehearse/**", "**/internal/eval/**", "!$test"]
          deny: *project
          list-mode: lax
          allow: [office/internal/text, office/internal/pace, office/internal/store, office/internal/config, office/internal/llm$, office/internal/memory,
                  office/internal/board, office/internal/budget, office/internal/tool$, office/internal/gate, office/internal/run,
                  office/internal/scratch]
        desk:
          files: ["**/internal/desk/**", "!$test"]
          deny:
            - {pkg: office/internal/surface, desc: "surfaces call the desk"}
            - {pkg: office/internal/demo, desc: "the tour is above app"}
            - {pkg: office/internal/app, desc: "app wires the desk"}
            - {pkg: office/internal/cli, desc: "the CLI calls the desk"}
            - {pkg: office/internal/llm/, desc: "only app knows the adapters"}
            - {pkg: office/internal/tool/, desc: "only app knows the adapters"}
        surfaces:
          files: ["**/internal/surface/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: office/internal/surface, desc: "surfaces never import each other"}
            - {pkg: office/internal/demo, desc: "the tour is above app"}
            - {pkg: office/internal/app, desc: "app wires the surfaces"}
            - {pkg: office/internal/cli, desc: "the CLI is above the surfaces"}
            - {pkg: office/internal/llm/, desc: "only app knows the adapters"}
            - {pkg: office/internal/tool/, desc: "only app knows the adapters"}
        app:
          files: ["**/internal/app/*.go", "!$test"]
          deny:
            - {pkg: office/internal/demo, desc: "the tour is above app"}
            - {pkg: office/internal/cli, desc: "the CLI is above app"}
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: office/internal/llm/, desc: "only app knows the adapters"}
            - {pkg: office/internal/tool/, desc: "only app knows the adapters"}
  exclusions:
    presets: [std-error-handling] # Close and printing
    rules:
      - {path: _test\.go, linters: [gocognit, unparam]} # a scenario reads best in one piece

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [office]
