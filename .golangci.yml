version: "2"
run:
  build-tags: [e2e]
  allow-parallel-runners: true
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gocognit
    - gocritic
    - gosec
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        # Imports run one way: main.go, then what acts, then what decides.
        deciding:
          files:
            - "**/api/**"
            - "**/internal/{machine,apiserver,mesh,override,topology,finding,condition,jsondoc,cli/status/overview,manager/heartbeat}/**"
            - "!$test"
          deny:
            - {pkg: k8s.io/client-go/rest, desc: a deciding package takes no client}
            - {pkg: k8s.io/client-go/kubernetes, desc: a deciding package takes no client}
            - {pkg: sigs.k8s.io/controller-runtime$, desc: a deciding package takes no client}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client, desc: a deciding package takes no client}
            - {pkg: os$, desc: a deciding package takes no environment}
            - {pkg: github.com/keelson-operator/keelson/internal/apply, desc: imports run from acting to deciding}
            - {pkg: github.com/keelson-operator/keelson/internal/cli, desc: imports run from acting to deciding}
            - {pkg: github.com/keelson-operator/keelson/internal/controller, desc: imports run from acting to deciding}
            - {pkg: github.com/keelson-operator/keelson/internal/extension, desc: imports run from acting to deciding}
            - {pkg: github.com/keelson-operator/keelson/internal/manager$, desc: imports run from acting to deciding}
            - {pkg: github.com/keelson-operator/keelson/internal/manifest, desc: imports run from acting to deciding}
            - {pkg: github.com/keelson-operator/keelson/internal/status, desc: imports run from acting to deciding}
        not-machine:
          files: ["**/internal/{apiserver,mesh,override,topology}/**"]
          deny: [{pkg: github.com/keelson-operator/keelson/internal/machine, desc: a capability imports no other}]
        not-apiserver:
          files: ["**/internal/{machine,mesh,override,topology}/**"]
          deny: [{pkg: github.com/keelson-operator/keelson/internal/apiserver, desc: a capability imports no other}]
        not-mesh:
          files: ["**/internal/{machine,apiserver,override,topology}/**"]
          deny: [{pkg: github.com/keelson-operator/keelson/internal/mesh, desc: a capability imports no other}]
        not-override:
          files: ["**/internal/{machine,apiserver,mesh,topology}/**"]
          deny: [{pkg: github.com/keelson-operator/keelson/internal/override, desc: a capability imports no other}]
        not-topology:
          files: ["**/internal/{machine,apiserver,mesh,override}/**"]
          deny: [{pkg: github.com/keelson-operator/keelson/internal/topology, desc: a capability imports no other}]
        product:
          files: ["**/internal/**", "**/api/**", "!$test"]
          deny: [{pkg: github.com/keelson-operator/keelson/test, desc: stand-ins stay out of the binary}]
        no-platform-switch:
          files: ["**/internal/controller/**", "!$test"]
          deny: [{pkg: github.com/keelson-operator/keelson/internal/machine/platforms/, desc: go through machine.Platform}]
    forbidigo:
      forbid:
        - {pattern: '^(time|metav1)\.(Now|Since|Until)$', msg: a deciding package is given the time}
    funlen: {lines: 70, statements: 45}
    gocognit: {min-complexity: 25}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^internal/(machine|apiserver|mesh|override|topology)/}
      - {linters: [forbidigo, funlen, gosec], path: _test\.go$}
      # Mirrors must fill Cluster API's v1beta1 status, and users still write the Machine API's retired fields.
      - {linters: [staticcheck], text: "SA1019: .*(cluster-api/api|openshift/api/machine)"}
      - {linters: [revive], text: that stutters}
      - {linters: [gosec], text: G104, source: 'hash\.Write'}
      # The test tools run programs and read files that they are told to.
      - {linters: [gosec], path: ^test/, text: G(204|304|70.)}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/keelson-operator/keelson]
