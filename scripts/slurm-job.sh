#!/usr/bin/env bash
# The two jobs that slurm.sh submits. Slurm runs a copy, so this uses no other script.
# Usage: slurm-job.sh PROGRAM WORK SHARDS BASELINE shard|merge [DATABASE] [options of `stencilbench run`]
set -uo pipefail
program=$1 work=$2 shards=$3 baseline=$4 step=$5
shift 5

run_shard() {
  local database=$work/shard-$SLURM_ARRAY_TASK_ID.db options=(--shard "$SLURM_ARRAY_TASK_ID/$shards" --resume)
  if [[ -n $baseline ]]; then
    "$program" baseline import "$work/baseline.db" --db "$database" || return
    options+=("--baseline=$baseline")
  fi
  exec "$program" run "$@" "${options[@]}" --db "$database"
}

merge_shards() {
  local database=$1 found=() verdict_options=() index merged run listing status=0 verdict=0
  shift
  while (($# > 0)); do
    case $1 in
      --strict | --allow-mismatch | --drift=*) verdict_options+=("$1") ;;
      --drift) verdict_options+=("$1" "${2:-}") ;;
    esac
    shift
  done
  for ((index = 1; index <= shards; ++index)); do
    if [[ -s $work/shard-$index.db ]]; then found+=("$work/shard-$index.db"); fi
  done
  if ((${#found[@]} > 0)); then
    merged=$("$program" merge "${found[@]}" --db "$database") || status=$?
    echo "$merged"
  fi
  if ((status == 2)); then return 2; fi
  run=$(sed -n 's/^Run \([0-9]*\) joins .*/\1/p' <<< "${merged:-}" | tail -n 1)
  if [[ -z $run ]]; then
    echo "All $shards shards are missing; see $work/shard-*.log"
    return 3
  fi
  listing=$("$program" runs --db "$database" | grep -E "^ *$run  ")
  echo "$listing"
  if [[ $listing =~ [0-9]\ failed ]]; then status=3; fi
  "$program" report "$run" ${baseline:+"--baseline=$baseline"} --db "$database" --out "$work/report"
  if [[ -n $baseline ]]; then
    "$program" compare "${verdict_options[@]}" --db "$database" --format markdown -- "$baseline" "$run" > "$work/report.md"
    "$program" compare "${verdict_options[@]}" --db "$database" -- "$baseline" "$run" || verdict=$?
  fi
  return $((status > verdict ? status : verdict))
}

if [[ $step == shard ]]; then
  run_shard "$@"
else
  merge_shards "$@"
  status=$?
  echo "$status" > "$work/status"
  exit "$status"
fi
