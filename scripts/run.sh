#!/usr/bin/env bash
# Installs what is missing, builds, and then validates, times, stores and compares the stencils.
# Usage: scripts/run.sh [options of `stencilbench run`]
# The first run of a set of cases on a machine is saved as the baseline for later ones.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2119  # The script's arguments are not further needs.
set_up
build stencilbench
export STENCILBENCH_DB=${STENCILBENCH_DB:-$checkout/results/stencilbench.db}
exec "$checkout/build/stencilbench" run --auto-baseline "$@"
