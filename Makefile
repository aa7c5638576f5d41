# Programs that `make tools` installs come last, so that they hide none of yours.
export PATH := $(PATH):$(CURDIR)/.tools/bin

# Test packages start servers of their own, so few run at once.
TEST_PACKAGES_AT_ONCE ?= 2

.PHONY: build demo test tools lint bench

build: ## Build ./weir, one static binary
	CGO_ENABLED=0 go build -trimpath -o weir ./cmd/weir

demo: ## Show a bundle at work; needs only Go
	go run ./cmd/weir demo

test: tools ## Run every test, against real servers, with the race detector
	go test -race -tags servers -p $(TEST_PACKAGES_AT_ONCE) -timeout 30m ./...

tools: ## Install the programs that the tests need and this machine lacks
	@bash .ci/tools test

lint: ## Check formatting and common mistakes
	@bash .ci/tools lint
	golangci-lint run ./...

bench: tools ## Measure weir beside a bare relay, Saxon and, if BENTO names its binary, Bento
	go test -tags bench -count 1 -timeout 2h -run '$(BENCH)' -v ./runtime/bench | grep -v '^ *\(=== \|--- PASS\)'
