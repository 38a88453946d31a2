#!/usr/bin/env bash
# Submits a matrix as a Slurm job array with one database a shard, and a dependent job that merges them.
# Usage: scripts/slurm.sh SHARDS [--db FILE] [--work DIR] [--only LIST] [--baseline NAME] [--wait]
#                         [--sbatch OPTION]... [-- SELECT... and options of `stencilbench run`]
# See docs/jobs.md.
set -euo pipefail
scripts=$(dirname "$(realpath "$0")")

# An installation has no common.sh.
refuse() {
  echo "error: $*" >&2
  exit 2
}
usage() { sed -n '2,5s/^# //p' "$0"; }

shards="" work="" only="" baseline="" database=${STENCILBENCH_DB:-results/stencilbench.db}
sbatch_options=()
wait_option=()
while (($# > 0)); do
  case $1 in
    --db | --work | --only | --baseline | --sbatch) [[ -n ${2:-} ]] || refuse "$1 needs a value" ;;&
    --db) database=$2 && shift ;;
    --work) work=$2 && shift ;;
    --only) only=$2 && shift ;;
    --baseline) baseline=$2 && shift ;;
    --sbatch) sbatch_options+=("$2") && shift ;;
    --wait) wait_option=(--wait) ;;
    -h | --help) usage && exit ;;
    --) shift && break ;;
    *)
      [[ -z $shards && $1 =~ ^[1-9][0-9]{0,3}$ ]] || refuse "unexpected '$1'"$'\n'"$(usage)"
      shards=$1
      ;;
  esac
  shift
done
[[ -n $shards ]] || refuse "give the number of shards, from 1 to 9999"$'\n'"$(usage)"
[[ -z $only || -n $work ]] || refuse "--only needs the --work folder of the earlier submission"
for option in "$@"; do
  case ${option%%=*} in
    --db | --baseline) refuse "${option%%=*} goes before the --" ;;
    --shard | --json) refuse "${option%%=*} is not for this script" ;;
  esac
done
command -v sbatch > /dev/null || refuse "sbatch is not on PATH; run this on a login node"

if [[ -n ${STENCILBENCH_PROGRAM:-} || ! -e $scripts/common.sh ]]; then
  program=$(command -v "${STENCILBENCH_PROGRAM:-stencilbench}") || refuse "no program; set STENCILBENCH_PROGRAM"
else
  # shellcheck source=scripts/common.sh
  source "$scripts/common.sh"
  # shellcheck disable=SC2119  # The script's arguments are not further needs.
  set_up
  build stencilbench
  program=$checkout/build/stencilbench
fi
program=$(realpath "$program")
database=$(realpath -m "$database")
work=$(realpath -m "${work:-$(dirname "$database")/slurm/$(date -u +%Y%m%dT%H%M%SZ)-$$}")
# The jobs replace these files, so they must be an earlier submission's, which left its shards' logs.
earlier=("$work"/shard-[0-9]*.log)
for name in status merge.log report.md report; do
  [[ ! -e $work/$name || -e ${earlier[0]} ]] || refuse "$work/$name is not from an earlier submission; choose another --work"
done
case $database in
  "$work"/shard-[0-9]*.db | "$work"/baseline.db | "$work"/status | "$work"/merge.log | "$work"/report.md)
    refuse "--db $database is a file that the jobs write for themselves; choose another"
    ;;
esac
mkdir -p "$work" || exit 2

# The shards never open the shared database, so none waits for another.
if [[ -n $baseline ]]; then
  "$program" baseline export --db "$database" -- "$baseline" "$work/baseline.db" > /dev/null
fi

# Slurm expands % in a log's name.
logs=${work//%/%%}
job=("$scripts/slurm-job.sh" "$program" "$work" "$shards" "$baseline")
array=$(sbatch --parsable --job-name=stencilbench --array="${only:-1-$shards}" --nodes=1 --exclusive \
  --output="$logs/shard-%a.log" --open-mode=append "${sbatch_options[@]}" "${job[@]}" shard "$@") || exit 2
array=${array%%;*}
echo "Submitted the shards as job $array. Their logs and databases, and merge.log, will be in $work" >&2

# "afterany", since a shard that fails must still be named.
rm -f "$work/status"
sbatch --job-name=stencilbench-merge --output="$logs/merge.log" "${sbatch_options[@]}" --dependency="afterany:$array" \
  "${wait_option[@]}" "${job[@]}" merge "$database" "$@" >&2 || ((${#wait_option[@]} > 0)) ||
  refuse "the merge was not submitted; when job $array has ended, run: $(printf '%q merge --db %q %q' "$program" "$database" "$work")/shard-*.db"
if ((${#wait_option[@]} == 0)); then exit; fi
[[ -e $work/status ]] || refuse "the merge job did not finish; see $work/merge.log"
cat "$work/merge.log"
exit "$(< "$work/status")"
