#!/usr/bin/env bash
# For a machine with a GPU: checks and times in stages, the most valuable first, by default within 9 minutes. Each has a
# time limit, leaves STAGE.db in results/gpu-check/, and runs whatever became of the earlier ones. See docs/gpus.md.
#   STENCILBENCH_PROGRAM  a built stencilbench to use; nothing is then installed or built
#   STENCILBENCH_RESULTS  a folder to use in place of results/
# shellcheck disable=SC2317  # The stages, which are called by name, reach the other functions.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
all_stages=benchmarks,recording,times,dispatch,ncu,tune,sweeps,validation,sanitizer,pipelines
# A stage's claim on the time that is left. The others, whose claim is 1, share what these leave over.
declare -A weights=([benchmarks]=200 [recording]=70 [times]=100)
seconds_to_stop=5
seconds_to_write=10

usage() {
  cat >&2 << END
error: $*
usage: gpu-check.sh cuda|hip [SELECT...] [--stages LIST] [--seconds N] [--stage-seconds N]
                    [--gt4py DIR] [--calls FILE] [--recording DIR] [--trust-recording] [--against LIST] [--foreign DIR]
                    [--device N] [--grid GRID] [--levels N] [--processes N] [--rounds N]
The stages are $all_stages.
END
  exit 2
}

[[ ${1:-} == cuda || ${1:-} == hip ]] || usage "name the back end first"
backend=$1
shift
common=(--backend "$backend")
grid=lam:44528 levels=80 against='' gt4py='' recording=''
selection=() calls=() foreign=() trust=()
given=$here/../given
if [[ -e $given/defaults.sh && -x $here/stencilbench ]]; then
  # shellcheck source=/dev/null
  source "$given/defaults.sh"
  if [[ -e $given/gt4py.programs ]]; then gt4py=$given/gt4py.programs; fi
  if [[ -e $given/recording ]]; then recording=$given/recording; fi
fi

declare -A chosen=()
while (($# > 0)); do
  option=${1%%=*}
  case $option in
    --stages | --seconds | --stage-seconds | --device | --grid | --levels | --processes | --rounds | \
      --gt4py | --calls | --recording | --against | --foreign)
      if [[ $1 == *=* ]]; then
        value=${1#*=}
      else
        (($# > 1)) || usage "$1 needs a value"
        shift
        value=$1
      fi
      case $option in
        --device) common+=("$option" "$value") ;;
        --calls) calls+=("$option" "$value") ;;
        --foreign) foreign+=("$option" "$value") ;;
        --grid | --levels | --against) chosen[$option]+=${chosen[$option]:+,}$value ;;
        *seconds) [[ $value =~ ^[1-9][0-9]{0,5}$ ]] || usage "$option takes a whole number from 1 to 999999" ;&
        *) chosen[$option]=$value ;;
      esac
      ;;
    --trust-recording) trust=("$1") ;;
    *) selection+=("$1") ;;
  esac
  shift
done
grid=${chosen[--grid]-$grid} levels=${chosen[--levels]-$levels} against=${chosen[--against]-$against}
gt4py=${chosen[--gt4py]-$gt4py} recording=${chosen[--recording]-$recording}
[[ -z $against || -n $gt4py$recording ]] || usage "--against needs --gt4py DIR or --recording DIR"
[[ ${#calls[@]} == 0 || -n $gt4py ]] || usage "--calls needs --gt4py DIR"
# The checks on small grids take neither the options of the timed call nor those of its samples.
call=(--grid "$grid" --levels "$levels")
samples=(--processes "${chosen[--processes]-1}" ${chosen[--rounds]+--rounds "${chosen[--rounds]}"})

IFS=, read -ra stages <<< "${chosen[--stages]-$all_stages}"
((${#stages[@]} > 0)) || usage "--stages names no stage"
for stage in "${stages[@]}"; do
  [[ ,$all_stages, == *,"$stage",* ]] || usage "there is no stage '$stage'"
done
if [[ -z ${chosen[--stages]:-}${chosen[--stage-seconds]:-} ]]; then chosen[--seconds]=${chosen[--seconds]:-540}; fi
no_limit=99999999
all_seconds=${chosen[--seconds]:-$no_limit}
# With the time to stop a step and to write its results, a stage by itself stays under 8 minutes.
stage_seconds=${chosen[--stage-seconds]:-${chosen[--seconds]:-410}}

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
end=$((SECONDS + all_seconds))
# The rest is for stopping the last stage and writing its results.
end_of_work=$((end - (all_seconds < 120 ? all_seconds / 4 : 30)))
name=$backend-$(date -u +%Y%m%d-%H%M%S)
mkdir -p "$folder" || exit 2
exec > >(tee -ia "$folder/gpu-check.log") 2>&1
logger=$!
scratch=$(mktemp -d) || exit 2

clean_up() {
  rm -rf "$scratch"
  # The log must be whole before the caller reads it.
  exec > /dev/null 2>&1
  timeout 5 tail --pid "$logger" --sleep-interval 0.05 -f /dev/null || true
}
trap clean_up EXIT

# Or each process would compile everything anew.
if [[ -z ${STENCILBENCH_CACHE:-}${XDG_CACHE_HOME:-} && ! -w ${HOME:-} ]]; then export STENCILBENCH_CACHE=$scratch/cache; fi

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
  if ((status > 3 && SECONDS >= deadline)); then status=$out_of_time was_cut=1; else record_status; fi
}

# Runs a short stencilbench command on the stage's results, also after its time is up.
write() {
  local left=$((end - seconds_to_stop - SECONDS))
  run_for $((left > seconds_to_write ? seconds_to_write : left < 2 ? 2 : left)) "$program" "$@"
  record_status
}

# Prints the seconds that the first of these stages may take.
seconds_for() {
  local stage claims=0 left=$((end_of_work - SECONDS)) share
  for stage in "$@"; do
    if [[ -z ${idle[$stage]:-} ]]; then claims=$((claims + ${weights[$stage]:-1})); fi
  done
  share=$(((left * ${weights[$1]:-1} + claims - 1) / claims))
  # Less than a minute would all go on compiling.
  if ((share < 60 && ${weights[$1]:-1} == 1)); then share=$((left < 60 ? left : 60)); fi
  echo $((share < stage_seconds ? share : stage_seconds))
}

# Runs the first of these stages, and leaves $outcome and $stage_status.
run_stage() {
  local seconds
  stage_status=0 was_cut=0 skipped=${idle[$1]:-} outcome=passed
  export STENCILBENCH_DB=$folder/$1.db
  if [[ -z $skipped ]]; then
    seconds=$(seconds_for "$@")
    deadline=$((SECONDS + seconds))
    if ((seconds > 0)); then "stage_$1"; else was_cut=1; fi
    if ((seconds > 0)) && [[ -e $STENCILBENCH_DB ]]; then write merge "$STENCILBENCH_DB" --db "$folder/stencilbench.db"; fi
  fi
  if [[ -n $skipped ]]; then outcome="skipped: $skipped"; fi
  if ((was_cut)); then outcome=unfinished; fi
  if ((stage_status > 0)); then outcome="FAILED with status $stage_status"; fi
  if ((was_cut == 0)); then return; fi
  outcome+=", cut at its time limit; --stages $1 runs it again, and keeps the stored cases"
  if ((seconds <= 0)); then outcome="not started, for lack of time; --stages $1 runs it"; fi
  # Unless they are asked for, the later stages only use up spare time.
  if [[ -n ${weights[$1]:-}${chosen[--stages]:-}${chosen[--stage-seconds]:-} ]]; then status=2 && record_status; fi
}

# shellcheck source=scripts/gpu-check-stages.sh
source "$here/gpu-check-stages.sh"
select_cases

worst=0
summary=()
for i in "${!stages[@]}"; do
  echo "== $name: ${stages[i]}"
  began=$SECONDS
  run_stage "${stages[@]:i}"
  summary+=("$(printf '%-10s %4d s  %s' "${stages[i]}" $((SECONDS - began)) "$outcome")")
  echo "${summary[-1]}"
  if ((stage_status > worst)); then worst=$stage_status; fi
done
echo "== The results are in $folder"
printf '%s\n' "${summary[@]}"
exit "$worst"
