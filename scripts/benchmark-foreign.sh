#!/usr/bin/env bash
# Times the example's Fortran routine by turns in stencilbench and in a plain program, and prints the medians and their
# ratio. docs/performance.md has the figures. Run it on an otherwise idle x86 machine, after a build.
# Usage: scripts/benchmark-foreign.sh [TURNS [GRID]]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

turns=${1:-17}
grid=${2:-R2B3}
program=$checkout/build/stencilbench
[[ -x $program ]] || die "build $program first"
for tool in gfortran jq; do command -v "$tool" > /dev/null || die "$tool is missing"; done
example=$checkout/examples/icon-fortran
parts=$checkout/scripts/benchmark-foreign
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# Workers do not see these either.
unset "${!OMP_@}" "${!GOMP_@}"
export STENCILBENCH_DB=$scratch/benchmark.db STENCILBENCH_FC=gfortran SAVED_CALL=$scratch/call.bin

# The plain program gets the same tables and bounds, and the same flags.
cp "$example"/* "$parts/save_call.c" .
printf 'sources save_call.c\nsetup save_call\n' >> icon.manifest
"$program" validate --quiet --foreign icon.manifest --grid "$grid" --fusion on > /dev/null
gfortran -O3 -march=native -ffp-contract=fast -fno-math-errno -fno-trapping-math -fopenmp -c nabla4.f90
g++ -std=c++20 -O2 -march=native -fopenmp "$parts/plain_program.cpp" nabla4.o -lgfortran -o plain_program

median() { jq -s 'sort | (.[(length - 1)/2 | floor] + .[length/2 | floor])/2'; }

for ((turn = 1; turn <= turns; ++turn)); do
  "$program" run --quiet --foreign "$example" --grid "$grid" --fusion on --cache cold,warm --processes 1 --rounds 15 \
    --json run.json &> run.log || die "$(cat run.log)"
  for cache in cold warm; do
    rows='.benchmarks[] | select(.implementation == "foreign" and .run_type == "iteration" and .cache == "'$cache'")'
    jq "$rows"' | .real_time*({ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1}[.time_unit])' run.json | median >> "harness.$cache"
    threads=$(jq "[$rows][0].threads" run.json)
    OMP_NUM_THREADS=$threads OMP_PROC_BIND=true OMP_PLACES=cores ./plain_program call.bin "$cache" >> "plain.$cache"
  done
done

for cache in cold warm; do
  paste "harness.$cache" "plain.$cache" | awk '{ print $1/$2 }' | sort -g > ratios
  printf '%s: stencilbench %.3f ms, plain program %.3f ms; ratio by turn %.3f, from %.3f to %.3f\n' "$cache" \
    "$(median < "harness.$cache" | jq '.*1000')" "$(median < "plain.$cache" | jq '.*1000')" \
    "$(median < ratios)" "$(head -n 1 ratios)" "$(tail -n 1 ratios)"
done
