# Judges each merge request of a repository of .stencil files or GT4Py programs.
# Copy this file to .gitlab/, set the CI/CD variable STENCILBENCH_URL to a git URL of stencilbench, and add this to
# .gitlab-ci.yml:
#
#   include:
#     - local: .gitlab/benchmark.yml
benchmark:
  # Ubuntu with conda, which provides NVRTC and Python.
  image: condaforge/miniforge3
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    STENCILBENCH_REF: main
    STENCILBENCH_CACHE: $CI_PROJECT_DIR/.cache/kernels
  cache:
    key: stencilbench-$STENCILBENCH_REF
    when: always
    paths:
      - .cache/stencilbench
      - .cache/kernels
  before_script:
    # The build must find the system's libraries, and not conda's.
    - ln -s /opt/conda/bin/conda /usr/local/bin/ && export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
    - git clone --depth 1 --branch "$STENCILBENCH_REF" -- "${STENCILBENCH_URL:?set this variable}" /tmp/stencilbench
    - /tmp/stencilbench/scripts/install.sh .cache/stencilbench
    - /tmp/stencilbench/scripts/gpu-toolkits.sh nvrtc || echo "The report will say that registers were not checked."
  script:
    # The first variable is set only in a merged-results pipeline, whose commit holds the target branch.
    # To judge your own generator's kernels, add: --build ./generate.sh --foreign kernels
    - .cache/stencilbench/bin/stencilbench pr "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" "$CI_COMMIT_SHA"
  artifacts:
    when: always
    expose_as: Benchmark report
    paths:
      - results/pull-request/
    reports:
      junit: results/pull-request/junit.xml
