# For a repository whose root is a site. Save it as .gitlab-ci.yml, and set the project's
# variables WEIR_REPOSITORY (a URL to clone) and WEIR_REF to the weir that you run.
default:
  image: golang:1.26
  before_script:
    - git clone --quiet --depth 1 --branch "$WEIR_REF" "$WEIR_REPOSITORY" /tmp/weir
    - go install -C /tmp/weir ./cmd/weir

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

check:
  script:
    - weir fmt --check
    - weir validate
    - weir test --coverage --junit report.xml
  artifacts:
    when: always
    reports:
      junit: report.xml

plan:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0 # plan compares with the base commit
  script:
    - weir plan --against "git:$CI_MERGE_REQUEST_DIFF_BASE_SHA" --replay
