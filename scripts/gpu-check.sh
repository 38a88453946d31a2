#!/usr/bin/env bash
# For a machine with a GPU: checks and times everything in stages, the most valuable first. Each has a time limit, leaves
# STAGE.db in results/gpu-check/, and runs whatever became of the earlier ones. See docs/gpus.md.
#   STENCILBENCH_PROGRAM  a built stencilbench to use; nothing is then installed or built
#   STENCILBENCH_RESULTS  a folder to use in place of results/
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
all_stages=validation,times,sanitizer,sweeps,pipelines

usage() {
  cat >&2 << END
error: $*
usage: gpu-check.sh cuda|hip [SELECT...] [--stages LIST] [--stage-seconds N]
                    [--device N] [--grid GRID] [--levels N] [--processes N] [--rounds N]
The stages are $all_stages.
END
  exit 2
}

[[ ${1:-} == cuda || ${1:-} == hip ]] || usage "name the back end first"
backend=$1
shift
stages=$all_stages
# With the time to stop a step and to write its results, a stage stays under 8 minutes.
stage_seconds=410
seconds_to_stop=5
seconds_to_write=10
common=(--backend "$backend")
selection=()
# The checks on small grids do not take the options of the timed call.
timed=()
while (($# > 0)); do
  option=${1%%=*}
  case $option in
    --stages | --stage-seconds | --device | --grid | --levels | --processes | --rounds)
      if [[ $1 == *=* ]]; then
        value=${1#*=}
      else
        (($# > 1)) || usage "$1 needs a value"
        shift
        value=$1
      fi
      case $option in
        --stages) stages=$value ;;
        --stage-seconds) stage_seconds=$value ;;
        --device) common+=("$option" "$value") ;;
        *) timed+=("$option" "$value") ;;
      esac
      ;;
    *) selection+=("$1") ;;
  esac
  shift
done
[[ $stage_seconds =~ ^[1-9][0-9]{0,5}$ ]] || usage "--stage-seconds takes a whole number from 1 to 999999"
IFS=, read -ra stages <<< "$stages"
((${#stages[@]} > 0)) || usage "--stages names no stage"
for stage in "${stages[@]}"; do
  [[ ,$all_stages, == *,"$stage",* ]] || usage "there is no stage '$stage'"
done

if [[ -x $here/stencilbench ]]; then
  # In a kit.
  program=${STENCILBENCH_PROGRAM:-$here/stencilbench}
  folder=${STENCILBENCH_RESULTS:-results}/gpu-check
else
  # shellcheck source=scripts/common.sh
  source "$here/common.sh"
  if [[ -z ${STENCILBENCH_PROGRAM:-} ]]; then
    # shellcheck disable=SC2119  # The script's arguments are not further needs.
    set_up
    build stencilbench
  fi
  program=${STENCILBENCH_PROGRAM:-$checkout/build/stencilbench}
  folder=${STENCILBENCH_RESULTS:-$checkout/results}/gpu-check
fi
name=$backend-$(date -u +%Y%m%d-%H%M%S)
mkdir -p "$folder" || exit 2
exec > >(tee -ia "$folder/gpu-check.log") 2>&1
logger=$!

if [[ -z ${STENCILBENCH_CACHE:-}${XDG_CACHE_HOME:-} && ! -w ${HOME:-} ]]; then
  # Or each process would compile everything anew.
  STENCILBENCH_CACHE=$(mktemp -d)
  export STENCILBENCH_CACHE
  trap 'rm -rf "$STENCILBENCH_CACHE"' EXIT
fi

running=
trap 'kill "$running" 2> /dev/null && wait "$running"; exit 130' INT TERM HUP
out_of_time=124

# Runs a command for at most $1 seconds, and leaves its exit status in $status.
run_for() {
  status=0
  timeout --kill-after="$seconds_to_stop" "$@" &
  running=$!
  wait "$running" || status=$?
  running=
}

# Keeps the gravest status of the stage. A crash counts as a failed case, and any other trouble as status 2.
record_status() {
  local grade=$((status <= 3 ? status : status > 128 ? 3 : 2))
  if ((grade > stage_status)); then stage_status=$grade; fi
}

# Runs a command in what is left of the stage's time.
step() {
  local left=$((deadline - SECONDS))
  if ((left > 0)); then run_for "$left" "$@"; else status=$out_of_time; fi
  if ((status > 3 && SECONDS >= deadline)); then status=$out_of_time was_cut=1; fi
  record_status
}

# Runs a short stencilbench command on the stage's results, also after its time is up.
write() {
  run_for "$seconds_to_write" "$program" "$@"
  record_status
}

# Stores each case as it ends, and goes on where a cut run stopped.
store_run() { step "$program" run "${selection[@]}" "${common[@]}" --resume "$@"; }

# `validate` reports only at its end, so it gets one stencil at a time. $checker goes before it.
validate_each() {
  local stencil stencils=()
  if ((${#selection[@]} == 0)); then
    mapfile -t stencils < <("$program" list | sed -n 's/^\([A-Za-z0-9_]*\)\.[A-Za-z0-9_].*/\1/p' | uniq)
  fi
  for stencil in "${stencils[@]:-}"; do
    step "${checker[@]}" "$program" validate ${stencil:+"$stencil"} "${selection[@]}" "${common[@]}" "$@"
  done
}

write_report() {
  if ((status != 2)) && [[ -e $STENCILBENCH_DB ]]; then write report --out "$folder/$1"; fi
}

stage_validation() { store_run --grid lam:1200 --levels 13 --processes 1 --rounds 1; }

stage_times() {
  store_run "${timed[@]}" --chiplets auto
  local outcome=$status
  write_report "$name"
  if ((outcome != 0)); then return; fi
  write baseline save "$name"
  write baseline export "$name" "$folder/$name.db"
}

# Times under the sanitizer would mislead, so its database has the kernels' compiled figures, and the log its findings.
stage_sanitizer() {
  local sanitizer cases=(--grid lam:1200 --levels 13)
  store_run "${cases[@]}" --compile-only
  sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer) || true
  if [[ $backend != cuda || -z $sanitizer ]]; then
    skipped="it needs CUDA's compute-sanitizer on PATH or in \$CUDA_HOME/bin, and the cuda back end"
    return
  fi
  # GCC's OpenACC runtime makes calls that it expects to fail.
  checker=("$sanitizer" --tool memcheck --target-processes all --report-api-errors no --launch-timeout 120
    --error-exitcode 3)
  validate_each "${cases[@]}"
}

stage_sweeps() {
  store_run "${timed[@]}" --fusion on --chiplets 1,auto --block 256x1,128x2,64x4,32x8
  write_report "$name-sweep"
}

stage_pipelines() {
  local pipelines=(--levels 13 --fusion "off,on,greedy" --chiplets "1,6" --schedule "tiled,persistent")
  store_run --grid R2B2 "${pipelines[@]}" --compile-only
  validate_each --grid R2B2,lam:1200 "${pipelines[@]}"
  validate_each --grid R2B2 --levels 65 --streams 3
}

worst=0
summary=()
for stage in "${stages[@]}"; do
  echo "== $name: $stage"
  export STENCILBENCH_DB=$folder/$stage.db
  began=$SECONDS deadline=$((SECONDS + stage_seconds)) stage_status=0 was_cut=0 skipped='' checker=()
  case $stage in
    validation) stage_validation ;;
    times) stage_times ;;
    sanitizer) stage_sanitizer ;;
    sweeps) stage_sweeps ;;
    pipelines) stage_pipelines ;;
  esac
  if [[ -e $STENCILBENCH_DB ]]; then write merge "$STENCILBENCH_DB" --db "$folder/stencilbench.db"; fi
  outcome=passed
  if [[ -n $skipped ]]; then outcome="skipped: $skipped"; fi
  if ((stage_status > 0)); then outcome="FAILED with status $stage_status"; fi
  if ((was_cut && stage_status == 2)); then outcome=unfinished; fi
  if ((was_cut)); then outcome+=", cut at its time limit; --stages $stage runs it again, and keeps the stored cases"; fi
  summary+=("$(printf '%-10s %4d s  %s' "$stage" $((SECONDS - began)) "$outcome")")
  echo "${summary[-1]}"
  if ((stage_status > worst)); then worst=$stage_status; fi
done
echo "== The results are in $folder"
printf '%s\n' "${summary[@]}"
# The log must be whole before the caller reads it.
exec > /dev/null 2>&1
timeout 5 tail --pid "$logger" --sleep-interval 0.05 -f /dev/null || true
exit "$worst"
