#!/usr/bin/env bash
# Measures the figures of docs/performance.md. Run it on an otherwise idle machine; all parts take about 30 minutes.
# Usage: scripts/benchmark.sh [PART...]
# The parts are speed, gt4py, precision, levels, grids, masks, costs, changed, model, traffic, against, fidelity and
# backend. For gt4py, traffic, against and fidelity, ICON4PY names a checkout. The last four run only if they are named.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

set_up jq=jq sqlite3=sqlite3
build stencilbench
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export STENCILBENCH_DB=$scratch/benchmark.db
program=$checkout/build/stencilbench

# figures PROGRAM [OPTIONS of jq]: about the latest run.
figures() { jq -r -L "$checkout/scripts/benchmark" -f "$checkout/scripts/benchmark/$1.jq" "${@:2}" "$scratch/run.json"; }

tables_of() {
  "$program" run --quiet --json "$scratch/run.json" "$@" | grep -E '^Measured|^Warning|cores'
  figures speed
}

# worst METRIC DIVISOR UNIT [GRID]: its largest value among the ICON variants of the latest run.
worst() {
  sqlite3 "$STENCILBENCH_DB" "
    SELECT printf('%.3g$3 (%s)', max(a.value $2), cases.name) FROM cases
    JOIN case_facts a ON a.case_id = cases.id AND a.key = '$1'
    JOIN case_facts fields ON fields.case_id = cases.id AND fields.key = 'field_bytes'
    WHERE run_id = (SELECT max(id) FROM runs) AND cases.name LIKE '%/generated/cpu/${4:-}%'
      AND cases.name NOT LIKE 'apply_vertical_operator%'"
}

# ranking OPTIONS: how well the cost model ranks the cases of the latest run, which these options select.
ranking() {
  "$program" explain --show decisions "$@" > "$scratch/decisions.txt"
  figures ranking --rawfile decisions "$scratch/decisions.txt"
}

speed() {
  tables_of --fusion off,on,greedy
  ranking '*' --fusion off,on,greedy
}

gt4py() {
  local programs
  tables_of --gt4py "${ICON4PY:?name a checkout of icon4py}"
  mapfile -t programs < <(jq -r '[.benchmarks[].stencil] | unique[]' "$scratch/run.json")
  ranking --gt4py "$ICON4PY" "${programs[@]}" --fusion off,on
}

precision() {
  "$program" run --quiet --json "$scratch/run.json" --fusion on --precision double,mixed,single > /dev/null
  figures precision
}

levels() {
  local stencils=(calculate_nabla4 fused_velocity_advection_stencil_1_to_7.corrector solve_tridiagonal_matrix_for_w)
  "$program" run --quiet --json "$scratch/run.json" --fusion on "${stencils[@]}" --levels 41,47,65,80,95,129 > /dev/null
  figures levels
  "$program" run --quiet --json "$scratch/run.json" --fusion on calculate_nabla4 --set vertical_start=0,3 \
    --set vertical_end=80,77 > /dev/null
  figures levels
}

grids() {
  tables_of --fusion on --grid R2B4,lam:44528,R2B6 --processes 2 | grep -v '^|'
  echo "Most memory on R2B6, over the case's own fields: $(worst peak_memory_bytes '/ fields.value' x R2B6)"
}

masks() {
  "$program" run --quiet apply_diffusion_to_theta_and_exner --fusion on --set mask_share=0.05,0.5 \
    --set mask_pattern=clustered,scattered
}

costs() {
  local start=$SECONDS
  STENCILBENCH_CACHE=$scratch/empty-cache "$program" run --quiet > /dev/null
  echo "The default run, with nothing cached: $((SECONDS - start)) s"
  echo "Longest in the optimizer: $(worst optimize_seconds '' ' s')"
  echo "Longest in the compiler: $(worst compile_seconds '' ' s')"
}

changed() {
  mkdir "$scratch/home"
  cp -r "$checkout/stencils" "$checkout/references" "$scratch/home"
  export STENCILBENCH_HOME=$scratch/home
  "$program" run --quiet --processes 1 --rounds 1 > /dev/null
  "$program" baseline save before > /dev/null
  # The same results from other code.
  sed -i 's/^z_nabla4_e2\[e,k\] <- /&1.0*/' "$scratch/home/stencils/calculate_nabla4.stencil"
  local start=$SECONDS
  "$program" run --quiet --baseline before --changed-only | grep '(paired)'
  echo "A changed-only comparison, with one stencil changed: $((SECONDS - start)) s"
  unset STENCILBENCH_HOME
}

model() {
  "$program" run --quiet --backend emulated --arch mi300a --grid R2B3 --model-grid R2B5 --fusion on --chiplets 1,6
}

# ONLY narrows it to some programs.
traffic() {
  local variants
  mapfile -t variants < <(grep -E "${ONLY:-.}" "$checkout/scripts/benchmark/one-variant-each.txt")
  local run=("$program" run --quiet --gt4py "${ICON4PY:?name a checkout of icon4py}" "${variants[@]}" --fusion on
    --arch 'h100,mi300a' --chiplets auto)
  # The table names the cases that have failed.
  "${run[@]}" --compile-only --json "$scratch/compiled.json" > /dev/null || (($? == 3))
  "${run[@]}" --backend emulated --grid R2B2 --model-grid R2B6 --json "$scratch/run.json" > /dev/null || (($? == 3))
  figures traffic --slurpfile compiled "$scratch/compiled.json"
}

backend() {
  local python example=$checkout/examples/icon4py/jablonowski_williamson.py
  local calls=$checkout/scripts/benchmark/model_calls.py
  python=$("$checkout/scripts/gt4py-env.sh")
  export STENCILBENCH_PROGRAM=$program PYTHONPATH=$checkout/python
  for cache in empty full; do
    local start=$SECONDS
    STENCILBENCH_CACHE=$scratch/cache "$python" -O "$calls" "$example"
    echo "From the start of Python to the end of the first step, with the cache $cache: $((SECONDS - start)) s"
  done
  "$program" record --out "$scratch/step" --step-function _integrate_one_time_step --skip-steps 1 -- \
    "$python" -O "$example" --steps 2 > /dev/null
  "$program" run --quiet --recording "$scratch/step" --step --fusion on --json "$scratch/run.json" > /dev/null
  "$python" -O "$calls" "$example" "$scratch/run.json"
  "$checkout/scripts/model.sh" --against dace_cpu
}

# ONLY narrows this part and the next to some programs.
against() {
  local calls python=${STENCILBENCH_PYTHON:-$("$checkout/scripts/gt4py-env.sh")}
  mapfile -t calls < <(grep -E "${ONLY:-.}" "$checkout/scripts/benchmark/one-variant-each.txt")
  STENCILBENCH_PYTHON=$python "$program" run --gt4py "${ICON4PY:?name a checkout of icon4py}" "${calls[@]}" \
    --against dace,gtfn --fusion on --json "$scratch/run.json" | grep -E '^Measured|^Warning|cores' || true
  figures against
}

# Does the harness give GT4Py's builds the times that they have in GT4Py?
fidelity() {
  local call make python=${STENCILBENCH_PYTHON:-$("$checkout/scripts/gt4py-env.sh")}
  local folder=${STENCILBENCH_CACHE:-$scratch}/called-by-gt4py
  mkdir -p "$folder"
  printf '| variant | built by | stencilbench, ms | GT4Py, ms | ratio by turn | its range |\n|---|---|---|---|---|---|\n'
  for call in ${ONLY:-calculate_nabla4 compute_averaged_vn_and_fluxes.later_substep calculate_nabla2_and_smag_coefficients_for_vn}; do
    for make in dace gtfn; do
      STENCILBENCH_PYTHON=$python PATH=${python%/*}:$PATH GT4PY_BUILD_CACHE_LIFETIME=persistent \
        GT4PY_BUILD_CACHE_DIR=$folder "$python" -O "$checkout/scripts/benchmark/called_by_gt4py.py" \
        "$program" "${ICON4PY:?name a checkout of icon4py}" "$call" "$make"
    done
  done
}

parts=("$@")
if (($# == 0)); then parts=(speed ${ICON4PY:+gt4py} precision levels grids masks costs changed model); fi
for part in "${parts[@]}"; do
  case $part in
    speed | gt4py | precision | levels | grids | masks | costs | changed | model) "$part" ;;
    traffic | against | fidelity | backend) "$part" ;;
    *)
      echo "there is no part '$part'" >&2
      sed -n '3,5s/^# //p' "$0" >&2
      exit 2
      ;;
  esac
done
