#!/usr/bin/env bash
# Compiles each source by itself, for syntax only. The build joins sources into units and precompiles headers, so there
# a file can lean on what another includes.
# Usage: scripts/compile-alone.sh [--full] [PATTERN]     checks only the sources whose path matches
# Without --full it leaves out those that have passed as they are, with all that they include.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/checks.sh
source "$(dirname "$0")/checks.sh"

set_up jq=jq clang++=clang
cd "$checkout"
configure_checked_build

# Parsing these is half of the work. A source gets the first set of which it includes every header anyway, so that the
# set can hide nothing.
header_sets=(
  "gmock/gmock.h nlohmann/json.hpp filesystem fmt/core.h"
  "gmock/gmock.h filesystem fmt/core.h"
  "string vector map optional memory functional filesystem fmt/core.h"
  "string vector map optional memory functional filesystem"
  "string vector map optional memory functional"
  "string vector map optional"
)
for set in "${!header_sets[@]}"; do tr ' ' '\n' <<< "${header_sets[set]}" > "$scratch/$set.txt"; done

precompile() {
  [[ -e $1.pch ]] && return
  sed 's/.*/#include <&>/' "$1.txt" > "$1.hpp"
  clang++ -std=c++20 -w -fpch-instantiate-templates "$1.hpp" -o "$1.pch"
}

# compile_alone SOURCE OPTIONS...
compile_alone() {
  local compile=(clang++ "${@:2}" -w "$1") list
  for list in "$scratch"/*.txt; do
    if grep -qvxFf <(sed -nE 's#.*/include/(c\+\+/[^/]*/)?##p' <<< "$inputs") "$list"; then continue; fi
    (flock 9 && precompile "${list%.txt}") 9< "$list" || return
    compile+=(-include-pch "${list%.txt}.pch")
    break
  done
  "${compile[@]}" -fsyntax-only
}
export -f precompile compile_alone

while IFS= read -r unit && IFS= read -r words; do
  eval "options=($words)"
  while IFS= read -r source; do
    [[ $source =~ ${1:-.} ]] || continue
    # shellcheck disable=SC2154  # eval sets options.
    add_check "headers_of clang++ $words ${source@Q}" compile_alone "$source" "${options[@]}"
  done < <(sources_of "$unit")
done < <(units)

[[ -e $scratch/checks ]] || die "no source's path matches '${1:-}'"
run_checks < <(clang++ --version && cat scripts/compile-alone.sh)
