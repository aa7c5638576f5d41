# Programs that `make tools` installs come last, so that they hide none of yours.
export PATH := $(PATH):$(CURDIR)/.tools/bin

# Test packages start servers of their own, so few run at once.
TEST_PACKAGES_AT_ONCE ?= 2

# Property tests draw the same cases on each run. 0 draws new ones.
export RAPID_SEED ?= 1

# By default, the detector sleeps for a second as each process ends.
RACE_TEST = GORACE=atexit_sleep_ms=0 go test -race -vet=off

.PHONY: build demo test tools lint bench bench-parts soak fuzz dist image-root

build: ## Build ./weir, one static binary
	CGO_ENABLED=0 go build -trimpath -o weir ./cmd/weir

demo: ## Show a bundle at work; needs only Go
	go run ./cmd/weir demo

test: tools ## Run every test, against real servers, with the race detector
	$(RACE_TEST) -tags servers -p $(TEST_PACKAGES_AT_ONCE) -timeout 30m ./...

tools: ## Install the programs that the tests need and this machine lacks
	@bash .ci/tools test

lint: ## Check formatting and common mistakes
	@bash .ci/tools lint
	CGO_ENABLED=0 golangci-lint run ./...

bench: tools ## Measure weir beside a bare relay, Saxon and, if BENTO names its binary, Bento
	go test -tags bench -count 1 -timeout 2h -run '$(BENCH)' -v ./runtime/bench | grep -v '^ *\(=== \|--- PASS\)'

bench-parts: tools ## Measure DVMs, formats, schemas, the store and the brokers on their own
	go test -tags servers -p 1 -timeout 1h -run '^$$' -bench '$(or $(BENCH),.)' -benchmem ./... | grep '^\(pkg\|Benchmark\|FAIL\)'

soak: tools ## Send a million messages through a hundred faults, and audit what arrives
	go test -tags servers,soak -count 1 -timeout 2h -v ./runtime/faults

FUZZ_TIME ?= 10m

fuzz: ## Run each fuzz target for FUZZ_TIME
	set -e; git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
	  go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 2s ./$$(dirname $$file); \
	done

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= .dist
CA_ROOTS ?= /etc/ssl/certs/ca-certificates.crt
RELEASE_BUILD = CGO_ENABLED=0 go build -ldflags '-s -w -X github.com/weirflow/weir/runtime/telemetry.version=$(VERSION)'

dist: ## Build .dist/release: an archive for each of PLATFORMS, and their checksums
	rm -rf $(DIST)/release
	set -e; for platform in $(PLATFORMS); do \
	  os=$${platform%/*} arch=$${platform#*/}; name=weir_$(VERSION)_$${os}_$$arch; dir=$(DIST)/release/$$name; \
	  GOOS=$$os GOARCH=$$arch $(RELEASE_BUILD) -trimpath -o $$dir/ ./cmd/weir; \
	  git archive HEAD README.md docs examples ':!*.go' | tar -xC $$dir; \
	  (cd $(DIST)/release; if [ $$os = windows ]; then zip -qr $$name.zip $$name; else tar -czf $$name.tar.gz $$name; fi); \
	  rm -r $$dir; \
	done
	cd $(DIST)/release && shasum -a 256 weir_* > SHA256SUMS

image-root: ## Gather the files of the Dockerfile's image in .dist/image
	rm -rf $(DIST)/image
	mkdir -p $(addprefix $(DIST)/image/,root/etc/ssl/certs root/site owned/data owned/tmp)
	GOOS=linux $(RELEASE_BUILD) -o $(DIST)/image/root/usr/bin/weir ./cmd/weir
	cp $(CA_ROOTS) $(DIST)/image/root/etc/ssl/certs/ca-certificates.crt
	echo 'weir:x:65532:65532::/data:/sbin/nologin' > $(DIST)/image/root/etc/passwd
