#!/usr/bin/env bash
# Installs what is missing, builds, and runs one night of a suite. See docs/jobs.md.
# Usage: scripts/nightly.sh [SUITE.json] [options of `stencilbench nightly`]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/python.sh
source "$(dirname "$0")/python.sh"

# The program locks its database. This lock keeps a second job's build from disturbing the first one's timings.
mkdir -p "$checkout/results" || exit 2
try_lock "$checkout/results/nightly-build.lock" || die "another nightly job is running from $checkout$lock_advice"

# shellcheck disable=SC2119  # The script's arguments are not further needs.
set_up 9>&-
set_up_python "$@" 9>&-
build stencilbench 9>&-
export STENCILBENCH_DB=${STENCILBENCH_DB:-$checkout/results/stencilbench.db}
exec "$checkout/build/stencilbench" nightly "$@"
