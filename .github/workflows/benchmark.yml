# Runs the pull request's code, so it gets no secrets and a token that can only read.
# benchmark-comment.yml posts its report.
name: Benchmark

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: benchmark-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      # The commit is GitHub's trial merge, whose first parent is the target branch.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      # What a pull request saves here is visible only to that pull request.
      - uses: actions/cache/restore@v4
        id: builds
        with:
          path: |
            ~/.cache/stencilbench-builds/programs
            ~/.cache/stencilbench
          key: benchmark-${{ runner.arch }}-${{ github.sha }}
          restore-keys: benchmark-${{ runner.arch }}-

      - name: Install NVRTC, without which the report says that registers were not checked
        run: scripts/gpu-toolkits.sh nvrtc
        continue-on-error: true

      - name: Compare with the target branch
        run: scripts/compare-pr.sh HEAD^1 HEAD --out results/pull-request

      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('results/pull-request/report.md') != '' }}
        run: cat results/pull-request/report.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: benchmark-report
          path: results/pull-request

      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && steps.builds.outputs.cache-hit != 'true' }}
        with:
          path: |
            ~/.cache/stencilbench-builds/programs
            ~/.cache/stencilbench
          key: ${{ steps.builds.outputs.cache-primary-key }}
