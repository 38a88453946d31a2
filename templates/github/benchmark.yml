# Judges each pull request of a repository of .stencil files or GT4Py programs.
# Copy this file and benchmark-comment.yml, which posts the report, to .github/workflows/. Then set the repository
# variables STENCILBENCH_URL, a git URL of stencilbench, and STENCILBENCH_REF, its branch or tag.
# It runs the pull request's code, so it gets no secrets and a token that can only read.
name: Benchmark

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: benchmark-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  judge:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      # The commit is GitHub's trial merge, whose first parent is the target branch.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: Fetch stencilbench
        id: source
        env:
          URL: ${{ vars.STENCILBENCH_URL }}
          REF: ${{ vars.STENCILBENCH_REF || 'main' }}
        run: |
          git clone --depth 1 --branch "$REF" -- "${URL:?set the variable STENCILBENCH_URL}" "$RUNNER_TEMP/stencilbench"
          echo "commit=$(git -C "$RUNNER_TEMP/stencilbench" rev-parse HEAD)" >> "$GITHUB_OUTPUT"

      - uses: actions/cache@v4
        with:
          path: ~/stencilbench
          key: stencilbench-${{ runner.arch }}-${{ steps.source.outputs.commit }}

      - name: Install stencilbench
        run: '"$RUNNER_TEMP/stencilbench/scripts/install.sh" ~/stencilbench'

      - name: Install NVRTC, without which the report says that registers were not checked
        run: '"$RUNNER_TEMP/stencilbench/scripts/gpu-toolkits.sh" nvrtc'
        continue-on-error: true

      # To judge your own generator's kernels, add: --build ./generate.sh --foreign kernels
      - name: Compare with the target branch
        run: ~/stencilbench/bin/stencilbench pr HEAD^1 HEAD --out results/pull-request

      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('results/pull-request/report.md') != '' }}
        run: cat results/pull-request/report.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: benchmark-report
          path: results/pull-request
