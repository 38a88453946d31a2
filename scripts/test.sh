#!/usr/bin/env bash
# Installs what is missing, with the environments of gt4py-env.sh, builds, and runs the tests.
# Usage: scripts/test.sh [--full] [options of ctest]
# --full adds the slowest tests, and runs whole matrices in place of pairwise subsets. Tests of golden cases, ICON grids
# and other tools' results are skipped unless STENCILBENCH_TEST_DATA names a folder with cases/, grids/ and
# results-samples/.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1:-} == --full ]]; then
  export STENCILBENCH_TEST_FULL=1
  shift
fi
if [[ -n ${STENCILBENCH_TEST_DATA:-} ]]; then
  STENCILBENCH_TEST_DATA=$(realpath -m "$STENCILBENCH_TEST_DATA")
fi

set_up git=git python3=python3
for environment in pinned newest; do "$checkout/scripts/gt4py-env.sh" "$environment" > /dev/null; done
export STENCILBENCH_REQUIRE_GT4PY=1
build all
cd "$checkout"
exec ctest --preset default --parallel "$(nproc)" "$@"
