#!/usr/bin/env bash
# Builds two revisions of stencilbench apart from the working tree, and has `stencilbench pr` judge them.
# Usage: scripts/compare-pr.sh BASE [HEAD] [--out DIR] [--no-gpu] [-- SELECT... and options of `stencilbench run`]
# The report goes to standard output, and as Markdown, JUnit XML and JSON into DIR. See docs/pull-requests.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/python.sh
source "$(dirname "$0")/python.sh"
# In a hook these would point git at the user's tree.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

out=$checkout/results/pull-request
builds=${STENCILBENCH_BUILDS:-${XDG_CACHE_HOME:-$HOME/.cache}/stencilbench-builds}
programs_kept=20
revisions=()
job_options=()
run_options=()

usage() { sed -n '2,4s/^# //p' "$0"; }

parse_arguments() {
  while (($# > 0)); do
    case $1 in
      -h | --help) usage && exit ;;
      --out)
        [[ -n ${2:-} ]] || die "--out needs a folder"
        out=$2 && shift
        ;;
      --no-gpu) job_options+=(--no-gpu) ;;
      --) shift && break ;;
      -*) die "unknown option $1; options of \`stencilbench run\` go after --" ;;
      *) revisions+=("$1") ;;
    esac
    shift
  done
  ((${#revisions[@]} == 1 || ${#revisions[@]} == 2)) || die "give BASE, or BASE and HEAD"$'\n'"$(usage)"
  run_options=("$@")
  while (($# > 0)); do
    case $1 in
      *.stencil | *.stencil:*) echo "note: both sides read $1 as it is now; select by name to compare its versions" >&2 ;;
      --gt4py | --gt4py=* | *.py | *.py:*) echo "note: both sides read the GT4Py programs as they are now" >&2 ;;
      --db | --db=* | --baseline | --baseline=* | --shard | --shard=* | --replay) die "$1 is not for this script" ;;
    esac
    shift
  done
}

commit_of() {
  git -C "$checkout" rev-parse --verify --quiet --end-of-options "$1^{commit}" ||
    die "$checkout has no commit '$1'; in a shallow clone, fetch it first"
}

# A job that could not compare must still leave a report that says so.
give_up() {
  {
    printf '## No comparison: %s\n\n' "$1"
    { grep -a -m 20 -i 'error' "$2" || tail -n 20 "$2"; } | tr -d '\r' | cut -b 1-500 | sed 's/^/    /'
  } | tee "$out/report.md"
  die "$1; the whole log is $2"
}

# An earlier job's files must not pass for this one's. harness/support/output_folder.cpp describes the list.
clear_reports() {
  local list=$out/.stencilbench-files name
  for name in "$@"; do
    [[ -e $out/$name || -L $out/$name ]] || continue
    case $(grep -s " $name\$" "$list" | tail -n 1) in
      "open $name") continue ;;
      "" | "gone $name") ;;
      *) [[ $out/$name -nt $list ]] || continue ;;
    esac
    die "$out/$name: stencilbench did not write this file, or it was edited since; move it, or name another folder"
  done
  rm -f -- "${@/#/$out/}"
  printf 'open %s\n' "$@" >> "$list"
}

# One tree serves every revision, so the build tool recompiles only what differs.
check_out() {
  if [[ ! -d $tree/.git ]]; then git -c init.defaultBranch=main init --quiet "$tree"; fi
  # The lock is ours, so git's own can only be left from a kill.
  rm -f "$tree/.git/index.lock" "$tree/.git/shallow.lock"
  git -C "$tree" -c protocol.version=2 -c gc.autoDetach=false fetch --quiet --no-tags --depth 1 "$checkout" "$1"
  git -C "$tree" -c core.hooksPath=/dev/null checkout --quiet --force --detach "$1"
}

toolchain() { "${cxx[@]}" --version && uname -m && echo "${CPPFLAGS:-} ${CXXFLAGS:-} ${LDFLAGS:-}"; }
digest() { sha256sum | cut -c 1-16; }

# Sets $program. Stencils and references are read at run time, and so need no build.
prepare() {
  local side=$1 commit=$2 folder
  check_out "$commit"
  program=$builds/programs/$({ git -C "$tree" ls-tree HEAD harness cmake CMakeLists.txt CMakePresets.json && toolchain; } | digest)
  if "$program" --version &> /dev/null; then
    echo "Reusing an earlier build for the $side, ${commit:0:10}" >&2
    touch "$program"
    return
  fi
  echo "Building the $side, ${commit:0:10}" >&2
  folder=$tree/build-$(toolchain | digest)
  {
    cmake -S "$tree" -B "$folder" --preset default -DSTENCILBENCH_TESTS=OFF &&
      cmake --build "$folder" --target stencilbench --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  } &> "$out/build-$side.log" 9>&- || give_up "the $side does not build" "$out/build-$side.log"
  cp "$folder/stencilbench" "$program.part"
  mv "$program.part" "$program"
}

remove_old_programs() {
  find "$builds/programs" -type f -regextype egrep -regex '.*/[0-9a-f]{16}' -printf '%T@ %p\0' | sort -z -rn | tail -z -n "+$((programs_kept + 1))" |
    cut -z -d ' ' -f 2- | xargs -0 rm -f --
}

has_pr_command() { "$1" --help | grep -E '^ +pr ' > /dev/null; }

main() {
  parse_arguments "$@"
  # Status 1 must only ever mean a regression.
  trap 'exit 2' ERR
  set -E
  set_up git=git
  set_up_python "${run_options[@]}"
  mkdir -p "$out" "$builds/programs"
  builds=$(realpath "$builds")
  tree=$builds/tree
  if ! try_lock "$builds/lock"; then
    echo "Waiting for another comparison that uses $builds$lock_advice" >&2
    until try_lock "$builds/lock"; do sleep 1; done
  fi
  clear_reports report.md report.json junit.xml comparison.db {build,run}-{base,head}.log

  local base head
  base=$(commit_of "${revisions[0]}")
  head=$(commit_of "${revisions[1]:-HEAD}")
  if ((${#revisions[@]} == 1)) && ! git -C "$checkout" --no-optional-locks diff --quiet HEAD --; then
    # shellcheck disable=SC2016
    echo 'note: uncommitted changes are left out; to compare them, give "$(git stash create)" as HEAD' >&2
  fi
  prepare base "$base"
  job_options+=(--base-program "$program")
  prepare head "$head"
  job_options+=(--head-program "$program")
  if ! has_pr_command "$program"; then prepare checkout "$(commit_of HEAD)"; fi
  remove_old_programs
  exec "$program" pr "$base" "$head" --repo "$checkout" --out "$out" --format markdown "${job_options[@]}" \
    -- "${run_options[@]}"
}

main "$@"
