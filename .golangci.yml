version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - makezero
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # The layout. Each rule shuts out the project's packages, then lets in those that its files may import.
    depguard:
      rules:
        job:
          list-mode: strict
          files: ["${base-path}/api/job/*.go", "!$test"]
          allow: [$gostd]
        cmd:
          list-mode: lax
          files: ["${base-path}/cmd/ninesharp/*.go", "!$test"]
          deny: &project
            - pkg: github.com/ninesharp/ninesharp/
              desc: the layout in .golangci.yml does not allow it
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/cli$
        client:
          list-mode: lax
          files: ["${base-path}/api/client/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/plainjson$
        clienttest:
          list-mode: lax
          files: ["${base-path}/api/clienttest/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/client$
            - github.com/ninesharp/ninesharp/api/job$
        worker:
          list-mode: lax
          files: ["${base-path}/worker/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/attempt$
            - github.com/ninesharp/ninesharp/internal/wire$
        workertest:
          list-mode: lax
          files: ["${base-path}/worker/workertest/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/attempt$
            - github.com/ninesharp/ninesharp/worker$
        api:
          list-mode: lax
          files: ["${base-path}/api/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/cron$
            - github.com/ninesharp/ninesharp/internal/input$
            - github.com/ninesharp/ninesharp/internal/keyring$
            - github.com/ninesharp/ninesharp/internal/plainjson$
            - github.com/ninesharp/ninesharp/internal/store$
            - github.com/ninesharp/ninesharp/internal/timetable$
        dispatcher:
          list-mode: lax
          files: ["${base-path}/dispatcher/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/store$
            - github.com/ninesharp/ninesharp/internal/trouble$
            - github.com/ninesharp/ninesharp/internal/wire$
        schedules:
          list-mode: lax
          files: ["${base-path}/schedules/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/store$
            - github.com/ninesharp/ninesharp/internal/timetable$
            - github.com/ninesharp/ninesharp/internal/trouble$
        timetable:
          list-mode: lax
          files: ["${base-path}/internal/timetable/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/cron$
            - github.com/ninesharp/ninesharp/internal/plainjson$
            - github.com/ninesharp/ninesharp/internal/store$
        cron:
          list-mode: lax
          files: ["${base-path}/internal/cron/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/input$
        listing:
          list-mode: lax
          files: ["${base-path}/internal/listing/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/input$
            - github.com/ninesharp/ninesharp/internal/plainjson$
        bench:
          list-mode: lax
          files: ["${base-path}/bench/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/client$
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/embedded$
            - github.com/ninesharp/ninesharp/internal/node$
            - github.com/ninesharp/ninesharp/worker$
        chaos:
          list-mode: lax
          files: ["${base-path}/internal/chaos/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/client$
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/embedded$
            - github.com/ninesharp/ninesharp/internal/history$
            - github.com/ninesharp/ninesharp/worker$
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/client$
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/bench$
            - github.com/ninesharp/ninesharp/internal/chaos$
            - github.com/ninesharp/ninesharp/internal/history$
            - github.com/ninesharp/ninesharp/internal/input$
            - github.com/ninesharp/ninesharp/internal/listing$
            - github.com/ninesharp/ninesharp/internal/node$
            - github.com/ninesharp/ninesharp/internal/plainjson$
            - github.com/ninesharp/ninesharp/internal/runner$
            - github.com/ninesharp/ninesharp/internal/transfer$
            - github.com/ninesharp/ninesharp/worker$
        transfer:
          list-mode: lax
          files: ["${base-path}/internal/transfer/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/client$
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/input$
        node:
          list-mode: lax
          files: ["${base-path}/internal/node/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api$
            - github.com/ninesharp/ninesharp/api/client$
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/dispatcher$
            - github.com/ninesharp/ninesharp/internal/alerts$
            - github.com/ninesharp/ninesharp/internal/dashboard$
            - github.com/ninesharp/ninesharp/internal/embedded$
            - github.com/ninesharp/ninesharp/internal/keyring$
            - github.com/ninesharp/ninesharp/internal/metrics$
            - github.com/ninesharp/ninesharp/internal/store$
            - github.com/ninesharp/ninesharp/internal/trouble$
            - github.com/ninesharp/ninesharp/internal/wire$
            - github.com/ninesharp/ninesharp/schedules$
        keyring:
          list-mode: lax
          files: ["${base-path}/internal/keyring/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/store$
            - github.com/ninesharp/ninesharp/internal/trouble$
            - github.com/ninesharp/ninesharp/internal/wire$
        watching:
          list-mode: lax
          files: ["${base-path}/internal/alerts/*.go", "${base-path}/internal/metrics/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/store$
            - github.com/ninesharp/ninesharp/internal/trouble$
        store:
          list-mode: lax
          files: ["${base-path}/internal/store/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/lua$
        runner:
          list-mode: lax
          files: ["${base-path}/internal/runner/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/input$
            - github.com/ninesharp/ninesharp/internal/plainjson$
            - github.com/ninesharp/ninesharp/worker$
        dashboard:
          list-mode: lax
          files: ["${base-path}/internal/dashboard/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/client$
            - github.com/ninesharp/ninesharp/api/job$
        testbed:
          list-mode: lax
          files: ["${base-path}/internal/testbed/*.go", "!$test"]
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/embedded$
        leaves:
          list-mode: lax
          files:
            - "${base-path}/lua/*.go"
            - "${base-path}/internal/attempt/*.go"
            - "${base-path}/internal/embedded/*.go"
            - "${base-path}/internal/history/*.go"
            - "${base-path}/internal/input/*.go"
            - "${base-path}/internal/nesting/*.go"
            - "${base-path}/internal/plainjson/*.go"
            - "${base-path}/internal/trouble/*.go"
            - "${base-path}/internal/wire/*.go"
            - "!$test"
          deny: *project
          allow:
            - github.com/ninesharp/ninesharp/api/job$
            - github.com/ninesharp/ninesharp/internal/nesting$
            - github.com/ninesharp/ninesharp/internal/plainjson$

        # What producers and workers link stays small.
        light:
          list-mode: lax
          files:
            - "${base-path}/api/client/*.go"
            - "${base-path}/worker/**"
            - "${base-path}/internal/attempt/*.go"
            - "${base-path}/internal/wire/*.go"
            - "!$test"
          deny:
            - pkg: github.com/redis/
              desc: producers and workers do not link Redis
            - pkg: github.com/alicebob/miniredis
              desc: producers and workers do not link Redis
            - pkg: github.com/labstack/
              desc: producers and workers do not link Echo
            - pkg: github.com/nats-io/nats-server
              desc: producers and workers do not link the NATS server
