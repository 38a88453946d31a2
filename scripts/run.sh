#!/usr/bin/env bash
# Installs what is missing, builds, and then validates, times, stores and compares the stencils, and writes a report.
# Usage: scripts/run.sh [options of `stencilbench run`]
# Unless told otherwise it covers a global and a limited-area grid. The first run of a set of cases on a machine is
# saved as the baseline for later ones.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2119  # The script's arguments are not further needs.
set_up
build stencilbench
program=$checkout/build/stencilbench
export STENCILBENCH_DB=${STENCILBENCH_DB:-$checkout/results/stencilbench.db}

grids=(--grid "R2B4,lam:10000")
database=$STENCILBENCH_DB
previous=
for word in "$@"; do
  case $word in
    -h | --help) exec "$program" run --help ;;
    --grid* | --case* | --backend* | --arch* | --bundle* | --suite*) grids=() ;;
    --db=*) database=${word#--db=} ;;
  esac
  if [[ $previous == --db ]]; then database=$word; fi
  previous=$word
done

status=0
"$program" run --auto-baseline "${grids[@]}" "$@" || status=$?
# After bad input or an interruption there may be no new run to report on.
if ((status == 0 || status == 1 || status == 3)); then
  if page=$("$program" report --db "$database" --out "$checkout/results/report"); then
    # Standard output may hold JSON.
    if [[ " $* " == *" --json - "* || " $* " == *" --json=- "* ]]; then exec >&2; fi
    echo "The report is $page"
  elif ((status == 0)); then
    status=2
  fi
fi
exit "$status"
