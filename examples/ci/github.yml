# For a repository whose root is a site. Save it as .github/workflows/weir.yml, and set the
# repository's variables WEIR_REPOSITORY (owner/name) and WEIR_REF to the weir that you run.
name: weir

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # plan compares with the base branch

      # A hidden folder, so that weir fmt leaves it alone.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.WEIR_REPOSITORY }}
          ref: ${{ vars.WEIR_REF }}
          path: .weir-source
      - uses: actions/setup-go@v5
        with:
          go-version-file: .weir-source/go.mod
          cache-dependency-path: .weir-source/go.sum
      - run: go install -C .weir-source ./cmd/weir

      - run: weir fmt --check
      - run: weir validate --format github
      - run: weir test --coverage --junit report.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: test-report
          path: report.xml

      # To replay recorded messages in place of the tests' inputs, give --replay their folder.
      - name: Show what the change does
        if: github.event_name == 'pull_request'
        shell: bash
        run: weir plan --against "git:origin/$GITHUB_BASE_REF" --replay --markdown | tee -a "$GITHUB_STEP_SUMMARY"
