VERSION    ?= 0.1.0
IMG        ?= ghcr.io/keelson-operator/keelson:v$(VERSION)
BUNDLE_IMG ?= ghcr.io/keelson-operator/keelson-bundle:v$(VERSION)
PLATFORMS  ?= $(foreach os,linux darwin windows,$(os)/amd64 $(os)/arm64)
CONTAINER_TOOL ?= podman

ACTIONLINT_VERSION       := v1.7.7
KUBEBUILDER_VERSION      := v4.16.0
CONTROLLER_TOOLS_VERSION := v0.23.0
GOLANGCI_LINT_VERSION    := v2.15.0
KUSTOMIZE_VERSION        := v5.8.2
SETUP_ENVTEST_VERSION    := v0.25.3
KUBERNETES_VERSION       := 1.34.3

# Tools are shared between checkouts, under their versions' names.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/keelson
ACTIONLINT     := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/actionlint
KUBEBUILDER    := $(TOOLS)/kubebuilder-$(KUBEBUILDER_VERSION)/kubebuilder
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_TOOLS_VERSION)/controller-gen
GOLANGCI_LINT  := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
KUSTOMIZE      := $(TOOLS)/kustomize-$(KUSTOMIZE_VERSION)/kustomize
KUBERNETES     := $(TOOLS)/kubernetes-$(KUBERNETES_VERSION)
export PROMTOOL ?= $(or $(shell command -v promtool),$(TOOLS)/promtool/promtool)

export KUBEBUILDER_ASSETS ?= $(KUBERNETES)/bin
ifdef KEELSON_CRDS
export override KEELSON_CRDS := $(abspath $(KEELSON_CRDS))
endif

# A failure anywhere in a pipe must fail the recipe.
SHELL       := bash
.SHELLFLAGS := -o pipefail -c

render = $(KUSTOMIZE) build $(1) | sed 's|image: ghcr.io/keelson-operator/keelson:latest|image: $(IMG)|'

.PHONY: help build test e2e lint generate manifests bundle reference installers dist image verbs demo sandbox bench assets

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-10s %s\n", $$1, $$2}' Makefile

build: ## Build bin/keelson
	CGO_ENABLED=0 go build -trimpath -o bin/keelson .

test: assets ## Run the tests, against a real API server
	go test -timeout 30m ./...
	go -C test/bundle test -count 1 .

e2e: PLATFORMS = $(shell go env GOOS)/$(shell go env GOARCH)
e2e: build dist assets $(KUBEBUILDER) $(PROMTOOL) ## Run the tests that need other programs, or a release
	KUBEBUILDER=$(KUBEBUILDER) go test -tags e2e -timeout 60m -p 1 -count 1 $(ARGS) ./test/e2e/...

lint: $(GOLANGCI_LINT) $(ACTIONLINT) ## Run actionlint, go vet and golangci-lint
	$(ACTIONLINT) .github/workflows/*.yaml
	go vet -tags e2e ./...
	$(GOLANGCI_LINT) run

generate: $(CONTROLLER_GEN) ## Regenerate deep copies
	$(CONTROLLER_GEN) object paths=./api/... paths=./internal/mesh/...

manifests: $(CONTROLLER_GEN) ## Regenerate the CRDs, and a role for each controller
	$(CONTROLLER_GEN) crd paths=./api/... output:crd:dir=config/crd/bases
	for name in $(notdir $(wildcard internal/controller/*)); do \
		$(CONTROLLER_GEN) rbac:roleName=$$name,fileName=$$name.yaml paths=./internal/controller/$$name/... output:rbac:dir=config/rbac/roles || exit; \
	done
	$(CONTROLLER_GEN) rbac:roleName=manager,fileName=manager.yaml paths=./internal/manager output:rbac:dir=config/rbac/roles
	cat config/crd/bases/apps.kubeedge.io_*.yaml > config/addons/edge/crds.yaml
	go run ./hack/package rbac

bundle: $(KUSTOMIZE) ## Regenerate bundle/ and catalog/ from config/
	$(call render,config/openshift) | go run ./hack/package bundle $(VERSION) $(BUNDLE_IMG)

reference: build ## Regenerate docs/reference from the help and the CRDs
	go run ./hack/reference bin/keelson

installers: $(KUSTOMIZE) ## Write dist/install.yaml, the add-ons and the split example
	rm -rf dist && mkdir dist
	$(call render,config/default) > dist/install.yaml
	$(call render,config/examples/split) > dist/example-split.yaml
	for name in $(notdir $(wildcard config/addons/*)); do $(call render,config/addons/$$name) > dist/addon-$$name.yaml || exit; done

dist: installers ## Add an archive for each of PLATFORMS, and checksums
	hack/dist $(VERSION) $(PLATFORMS)

image: ## Build the image IMG
	$(CONTAINER_TOOL) build --build-arg VERSION=v$(VERSION) --tag $(IMG) .

verbs: ## Run every test, and list the granted verbs that none used
	rm -rf bin/verbs && mkdir -p bin/verbs
	KEELSON_VERBS=$(abspath bin/verbs) $(MAKE) e2e test
	go run ./hack/verbs bin/verbs

demo: build assets ## Show every capability at work; ARGS=machines shows one
	go run ./test/demo $(ARGS)

sandbox: build assets ## Leave the demo's cluster running, and print its kubeconfig
	go build -o bin/sandbox ./test/sandbox
	bin/sandbox $(ARGS)

bench: build assets ## Measure Keelson, beside the commands in MACHINES_PEER and APPLICATIONS_PEER
	go run ./test/bench -machines-peer='$(MACHINES_PEER)' -applications-peer='$(APPLICATIONS_PEER)' $(ARGS)

assets: $(KUBEBUILDER_ASSETS)/kube-apiserver ## Install kube-apiserver and etcd, unless KUBEBUILDER_ASSETS has them

$(KUBERNETES)/bin/kube-apiserver:
	mkdir -p $(TOOLS)
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix $(KUBERNETES) --channel conda-forge \
		kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=$(KUBERNETES_VERSION) etcd
else
	mkdir -p $(KUBERNETES)
	dir=$$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@$(SETUP_ENVTEST_VERSION) \
		use $(basename $(KUBERNETES_VERSION)).x --bin-dir $(KUBERNETES) --print path) && ln -sfn "$$dir" $(KUBERNETES)/bin
endif

$(ACTIONLINT):
	GOBIN=$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

$(KUBEBUILDER):
	GOBIN=$(@D) go install sigs.k8s.io/kubebuilder/v4@$(KUBEBUILDER_VERSION)

# conda-forge's Prometheus lacks promtool, and its module cannot be installed by go. Debian's is unpacked, which needs no root.
$(TOOLS)/promtool/promtool:
	mkdir -p $(@D)/apt/lists/partial
	cd $(@D) && apt="apt-get -qq -o Dir::State::Lists=$(@D)/apt/lists -o Dir::Cache=$(@D)/apt" && $$apt update && \
		{ $$apt download promtool || $$apt download prometheus; } && dpkg-deb --extract *.deb apt && mv apt/usr/bin/promtool . && rm -r apt *.deb

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_TOOLS_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(KUSTOMIZE):
	GOBIN=$(@D) go install sigs.k8s.io/kustomize/kustomize/v5@$(KUSTOMIZE_VERSION)
