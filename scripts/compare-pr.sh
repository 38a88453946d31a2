#!/usr/bin/env bash
# Builds stencilbench, and has `stencilbench pr --own-programs` judge two revisions of it.
# Usage: scripts/compare-pr.sh BASE [HEAD] [--out DIR] [--no-gpu] [-- SELECT... and options of `stencilbench run`]
# The report goes to standard output, and as Markdown, JUnit XML and JSON into DIR. See docs/jobs.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/python.sh
source "$(dirname "$0")/python.sh"

program=$checkout/build/stencilbench
out=$checkout/results/pull-request
previous=""
for word in "$@"; do
  if [[ $previous == --out ]]; then out=$word; fi
  case $word in
    -h | --help) sed -n '2,4s/^# //p' "$0" && exit ;;
    *.stencil | *.stencil:*) echo "note: both sides read $word as it is now; select by name to compare its versions" >&2 ;;
    --gt4py | --gt4py=* | *.py | *.py:*) echo "note: both sides read the GT4Py programs as they are now" >&2 ;;
  esac
  previous=$word
done

# With no program to write a report, CI still needs one. It never loses a file, and a later job may replace it.
give_up() {
  local report=$'## No comparison: the checkout does not build\n\n    The errors are in the log of the job.'
  mkdir -p "$out"
  # An earlier job's verdict must not pass for this one's.
  for file in report.md report.json junit.xml; do
    if [[ -e $out/$file ]] && grep -qs " $file$" "$out/.stencilbench-files"; then
      mv --backup=numbered "$out/$file" "$out/$file.earlier"
    fi
  done
  if (set -o noclobber && echo "$report" > "$out/report.md"); then echo "open report.md" >> "$out/.stencilbench-files"; fi
  echo "$report"
  exit 2
}

# Status 1 must only ever mean a regression.
trap 'exit 2' ERR
set -E
set_up git=git
set_up_python "$@"
# An earlier build can still direct the job, in which each revision has its own.
(build stencilbench) || [[ -x $program ]] || give_up
exec "$program" pr --own-programs --repo "$checkout" --out "$out" --format markdown "$@"
