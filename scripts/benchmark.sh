#!/usr/bin/env bash
# Measures the figures of docs/performance.md. Run it on an otherwise idle machine; all parts take about 15 minutes.
# Usage: scripts/benchmark.sh [speed] [grids] [masks] [costs] [model]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

set_up jq=jq sqlite3=sqlite3
build stencilbench
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export STENCILBENCH_DB=$scratch/benchmark.db
program=$checkout/build/stencilbench

tables_of() {
  "$program" run --quiet --json "$scratch/run.json" "$@" | grep -E '^Measured|cores'
  jq -r -f "$checkout/scripts/benchmark.jq" "$scratch/run.json"
}

# The largest value of an expression in the metrics of the latest run's cases with fusion on.
worst() {
  sqlite3 "$STENCILBENCH_DB" "
    SELECT printf('%.3g', max(a.value $2)) FROM cases
    JOIN case_facts a ON a.case_id = cases.id AND a.key = '$1'
    JOIN case_facts fields ON fields.case_id = cases.id AND fields.key = 'field_bytes'
    WHERE run_id = (SELECT max(id) FROM runs) AND cases.name LIKE '%/generated/%'"
}

speed() { tables_of --fusion off,on,greedy --processes 6; }

grids() {
  tables_of --fusion on --grid R2B4,lam:44528,R2B6 | grep -v '^|'
}

masks() {
  "$program" run --quiet apply_diffusion_to_theta_and_exner --fusion on --set mask_share=0.05,0.5 \
    --set mask_pattern=clustered,scattered
}

costs() {
  local start=$SECONDS
  STENCILBENCH_CACHE=$scratch/empty-cache "$program" run --quiet > /dev/null
  echo "The default run, with nothing cached: $((SECONDS - start)) s"
  echo "Longest in the optimizer: $(worst optimize_seconds '') s; in the compiler: $(worst compile_seconds '') s"
  "$program" run --quiet --fusion on --grid R2B6 --processes 1 --rounds 1 > /dev/null
  echo "Most memory on R2B6, over the case's own fields: $(worst peak_memory_bytes '/ fields.value')x"
}

model() {
  "$program" run --quiet --backend emulated --arch mi300a --grid R2B5 --fusion on --chiplets 1,6
}

parts=("$@")
if (($# == 0)); then parts=(speed grids masks costs model); fi
for part in "${parts[@]}"; do
  case $part in
    speed | grids | masks | costs | model) "$part" ;;
    *)
      echo "usage: scripts/benchmark.sh [speed] [grids] [masks] [costs] [model]" >&2
      exit 2
      ;;
  esac
done
