# Compares a merge request with its target branch. In .gitlab-ci.yml:
#
#   include:
#     - local: .gitlab/benchmark.yml
benchmark:
  # Ubuntu with conda, which provides NVRTC.
  image: condaforge/miniforge3
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    STENCILBENCH_BUILDS: $CI_PROJECT_DIR/.cache/builds
    STENCILBENCH_CACHE: $CI_PROJECT_DIR/.cache/kernels
  cache:
    key: benchmark-$CI_MERGE_REQUEST_IID
    when: always
    paths:
      - .cache/builds/programs
      - .cache/kernels
  before_script:
    # The build must find the system's libraries, and not conda's.
    - ln -s /opt/conda/bin/conda /usr/local/bin/ && export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
    - scripts/gpu-toolkits.sh nvrtc || echo "The report will say that registers were not checked."
  script:
    # The first variable is set only in a merged-results pipeline, whose commit holds the target branch.
    - scripts/compare-pr.sh "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" "$CI_COMMIT_SHA"
  artifacts:
    when: always
    expose_as: Benchmark report
    paths:
      - results/pull-request/
    reports:
      junit: results/pull-request/junit.xml
