# Programs that `make tools` installs come last, so that they hide none of yours.
export PATH := $(PATH):$(CURDIR)/.tools/bin

# Test packages start servers of their own, so few run at once.
TEST_PACKAGES_AT_ONCE ?= 2

.PHONY: build demo test tools lint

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
