#!/usr/bin/env bash
# For a machine with a GPU: validates everything, times it against OpenACC, sweeps chiplets and block shapes, and writes
# a baseline and a report into results/gpu-check/.
# Usage: scripts/gpu-check.sh cuda|hip [SELECT...] [--device N] [--grid GRID] [--levels N] [--processes N] [--rounds N]
#   STENCILBENCH_PROGRAM  a built stencilbench to use; nothing is then installed or built
#   STENCILBENCH_RESULTS  a folder to use in place of results/
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1:-} != cuda && ${1:-} != hip ]]; then
  echo "usage: scripts/gpu-check.sh cuda|hip [SELECT...] [--device N] [--grid GRID] [--levels N]" \
    "[--processes N] [--rounds N]" >&2
  exit 2
fi
backend=$1
shift
# The checks on small grids take the arguments that are not about the timed call.
small=()
for ((i = 1; i <= $#; ++i)); do
  case ${!i} in
    --grid | --levels | --processes | --rounds) ((++i)) ;;
    --grid=* | --levels=* | --processes=* | --rounds=*) ;;
    *) small+=("${!i}") ;;
  esac
done

if [[ -z ${STENCILBENCH_PROGRAM:-} ]]; then
  # shellcheck disable=SC2119  # The script's arguments are not further needs.
  set_up
  build stencilbench
fi
program=${STENCILBENCH_PROGRAM:-$checkout/build/stencilbench}
folder=${STENCILBENCH_RESULTS:-$checkout/results}/gpu-check
export STENCILBENCH_DB=$folder/stencilbench.db
name=$backend-$(date -u +%Y%m%d-%H%M%S)

echo "== Every pipeline, on grids with pentagons and with a boundary"
"$program" validate "${small[@]}" --backend "$backend" --grid R2B2,lam:1200 --levels 13 --fusion off,on,greedy \
  --chiplets 1,6 --schedule tiled,persistent
"$program" validate "${small[@]}" --backend "$backend" --grid R2B2 --levels 65 --streams 3

echo "== Chiplets and block shapes"
"$program" run "$@" --backend "$backend" --fusion on --chiplets 1,auto --block 256x1,128x2,64x4,32x8
"$program" report --out "$folder/$name-sweep"

echo "== Against OpenACC"
"$program" run "$@" --backend "$backend" --chiplets auto
"$program" report --out "$folder/$name"
"$program" baseline save "$name"
"$program" baseline export "$name" "$folder/$name.db"
